/** What we use of the text of `/proc/<pid>/stat`. See proc_pid_stat(5). */
export interface ProcessStatus {
  state?: string;
  started?: string;
  memorySize?: string;
  codeStart?: string;
  environmentStart?: string;
  environmentEnd?: string;
}

export function parseStatus(stat: string | undefined): ProcessStatus {
  // Counted from after the program's name, which may itself hold spaces and brackets.
  const fields = stat?.slice(stat.lastIndexOf(")") + 2).split(" ") ?? [];
  return {
    state: fields[0],
    started: fields[19],
    memorySize: fields[20],
    codeStart: fields[23],
    environmentStart: fields[47],
    environmentEnd: fields[48],
  };
}
