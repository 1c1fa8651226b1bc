import { expect, test } from "vitest";
import { withoutCredentials } from "../../src/core/network.js";

test.for([
  ["https://me:secret@host/v1", "https://host/v1"],
  ["https://me:se@cret@host/v1", "https://host/v1"],
  ["https://host/@scope/name", "https://host/@scope/name"],
])("%s is shown as %s", ([url, shown]) => {
  expect(withoutCredentials(url)).toBe(shown);
});
