/** As `Promise.withResolvers`, which Node 20 lacks. */
export function withResolvers() {
  let resolve: () => void;
  const promise = new Promise<void>((done) => {
    resolve = done;
  });
  return { promise, resolve };
}
