const TERMS =
  "A command in the background, such as a server, is ended when you give your final reply, and you are not resumed. " +
  "If you need a command's result, run it in the foreground with a long enough timeout, or wait for it before you reply.";

/**
 * The text of a plug-in that tells the model the truth about commands in the background. OpenCode asks it to end its reply and be
 * resumed. Nothing would then show whether it waits for a build or has finished and left a server, so no reply would be known to be final.
 */
export const NO_RESUMING = `const TERMS = ${JSON.stringify(TERMS)};
function describe({ tools: { shell } }) {
  if (!shell) return;
  const { properties } = shell.input;
  const background = { ...properties.background, description: "Return at once, and leave the command running. " + TERMS };
  shell.input = { ...shell.input, properties: { ...properties, background } };
  shell.description = shell.description.replace(/ [^.]*notified[^.]*\\./g, "");
}
export default {
  id: "skilltrial.background",
  async setup({ tool, session }) {
    for (const request of ["context", "compaction", "generate"]) await session.hook(request, describe);
    await tool.hook("execute.after", ({ tool, result }) => {
      if (tool === "shell" && result?.metadata?.status === "running")
        result.content = [result.output.output, TERMS].map((text) => ({ type: "text", text }));
    });
  },
};
`;
