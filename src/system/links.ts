import { lstatSync, readlinkSync } from "node:fs";
import { dirname, join } from "node:path";

const MAX_LINKS = 40;

/** Every place that the system visits on the way, through links and whether or not it exists. */
export function wayTo(path: string): string[] {
  const way: string[] = [];
  const left = path.split("/");
  let folder = "/";
  for (let name = left.shift(), links = 0; name !== undefined && links <= MAX_LINKS; name = left.shift()) {
    const place = name === ".." ? dirname(folder) : join(folder, name);
    way.push(place);
    const target = targetOf(place);
    if (target !== undefined) {
      links++;
      left.unshift(...target.split("/"));
    }
    folder = target === undefined ? place : target.startsWith("/") ? "/" : folder;
  }
  return way;
}

/** The links that are followed on the way to a path, each at the place where it really is. */
export function linksOnWayTo(path: string): string[] {
  return wayTo(path).filter(isLink);
}

export function isLink(path: string): boolean {
  return targetOf(path) !== undefined;
}

function targetOf(path: string): string | undefined {
  try {
    return lstatSync(path).isSymbolicLink() ? readlinkSync(path) : undefined;
  } catch {
    return undefined;
  }
}
