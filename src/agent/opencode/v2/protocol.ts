// What passes between the driver and the bridge, a JSON value on each line.

/** The first line of the bridge's input. Each later line is the answer to a `question` that it has printed. */
export type BridgeRequest = { get: string; model?: Model } | TurnRequest;

export interface Model {
  providerID: string;
  id: string;
  variant?: string;
}

export interface TurnRequest {
  /** Absent in the first turn. */
  session?: string;
  model?: Model;
  text: string;
  skill?: string;
  command?: string;
}

/** The bridge's own messages. It also prints the server's events as they are. */
export type BridgeMessage =
  | { type: "session"; id: string }
  | { type: "question"; text: string }
  | { type: "answer"; data: unknown }
  | { type: "failure"; message: string }
  | { type: "end" };
