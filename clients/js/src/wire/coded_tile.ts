// The `coded` key of a tile. The reference is proto/wire/coded_tile.c.
import { Words } from "./coded_geometry.js";
import type { Fields } from "./fields.js";
import { RangeDecoder } from "./range_decoder.js";

const NODES = 17;
const GROUND_STEP_M = 2 ** -10;
const EXPOSURE_STEP = 2 ** -10;
const MOST_KINDS = 255;
const MOST_TREES = (256 << 20) / 48;

function readGround(coded: RangeDecoder): Float64Array {
  const groundM = new Float64Array(NODES * NODES);
  const alongRow = (at: number, column: number) =>
    column === 0 ? 0 : column === 1 ? groundM[at - 1] : 2 * groundM[at - 1] - groundM[at - 2];
  for (let at = 0; at < groundM.length; at++) {
    const column = at % NODES;
    const guessM =
      alongRow(at, column) + (at < NODES ? 0 : groundM[at - NODES] - alongRow(at - NODES, column));
    groundM[at] = guessM + GROUND_STEP_M * coded.integer("ground", at >= NODES && column > 1);
  }
  return groundM;
}

function groundUnderM(groundM: Float64Array, xShare: number, zShare: number): number {
  const [x, z] = [xShare, zShare].map((share) => Math.min(Math.max(share, 0), 1) * (NODES - 1));
  const [column, row] = [x, z].map((node) => Math.floor(Math.min(node, NODES - 2)));
  const [northM, southM] = [row, row + 1].map((each) => {
    const at = each * NODES + column;
    return groundM[at] + (groundM[at + 1] - groundM[at]) * (x - column);
  });
  return northM + (southM - northM) * (z - row);
}

function readRotation(coded: RangeDecoder, stepRad: number): number[] {
  if (coded.bits(1)) {
    const halfRad = (stepRad / 2) * coded.integer("heading");
    return [0, Math.sin(halfRad), 0, Math.cos(halfRad)];
  }
  const parts = Array.from({ length: 4 }, () => coded.integer("rotation"));
  return parts.map((part) => part / Math.hypot(...parts));
}

type Kind = readonly [model: number, scale: number, exposure: number];

function readKind(coded: RangeDecoder, kinds: Kind[], scaleStep: number, exposurePower: number): Kind {
  const number = coded.integer("kind");
  coded.require(number >= 0 && number <= kinds.length);
  if (number > 0) return kinds[number - 1];
  const [model, logScale] = [coded.integer("model"), scaleStep * coded.integer("scale")];
  const logExposure = exposurePower * logScale + EXPOSURE_STEP * coded.integer("exposure");
  const kind: Kind = [model, Math.exp(logScale), Math.exp(logExposure)];
  if (kinds.length < MOST_KINDS) kinds.push(kind);
  return kind;
}

/** The message with the tables that an exact one has. Their values are yet to be checked. */
export function decodeTile(message: Fields, { x, z }: { x: number; z: number }): Fields {
  const coded = new RangeDecoder(message, "tile");
  const [tileM, stepM, turnStepRad, exposurePower] = Array.from({ length: 4 }, () => coded.float());
  const count = coded.bits(32);
  coded.require(count >>> 3 <= coded.byteLength && count <= MOST_TREES);
  const groundM = readGround(coded);
  const trees = new Words(12 * count);
  const ids = new BigUint64Array(trees.bytes.buffer);
  const kinds: Kind[] = [];
  let [nextId, xM, zM] = [0n, 0, 0];
  for (let i = 0; i < count; i++) {
    const jump = BigInt(coded.integer("id_low")) + (BigInt(coded.integer("id_high")) << 32n);
    ids[6 * i] = nextId + jump;
    nextId = ids[6 * i] + 1n;
    xM += stepM * coded.integer("x", jump === 0n);
    zM += stepM * coded.integer("z", jump === 0n);
    const yM =
      stepM * (Math.floor(groundUnderM(groundM, xM / tileM, zM / tileM) / stepM + 0.5) + coded.integer("y"));
    const rotation = readRotation(coded, turnStepRad);
    const [model, scale, exposure] = readKind(coded, kinds, turnStepRad / 2, exposurePower);
    trees.integers[12 * i + 2] = model;
    trees.floats.set([x * tileM + xM, yM, z * tileM + zM, ...rotation, scale, exposure], 12 * i + 3);
  }
  coded.finish();
  return { ...message, trees: trees.bytes, ground: new Uint8Array(Float32Array.from(groundM).buffer) };
}
