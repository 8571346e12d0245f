// Inside a wing or a room.

import { get } from "../api.js";
import { gone } from "../parts.js";
import { project } from "./project.js";
import { room } from "./room.js";

/** @param {Record<string, string>} params */
export async function place(params) {
  const atlas = await get("map");
  const wing = atlas.wings.find((wing) => wing.name === params.wing);
  const own = wing?.rooms.find((room) => room.name === params.room);
  if (!wing || (params.room && !own))
    return gone("Nothing is filed here", "It may have been moved, renamed or forgotten. The map shows what there is.");
  return own ? room(atlas, wing, own, params) : project(atlas, wing, params);
}
