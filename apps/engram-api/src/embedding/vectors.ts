/** The size of the index's columns. */
const SKETCH_BITS = 1024;
const ROTATION_ROUNDS = 2;

/** Scales a vector to signed bytes, which keeps its direction at a quarter of the size. */
export function quantize(values: ArrayLike<number> & Iterable<number>): Int8Array {
  let largest = Number.MIN_VALUE;
  for (const value of values) largest = Math.max(largest, Math.abs(value));
  const vector = new Int8Array(values.length);
  for (let at = 0; at < vector.length; at++) {
    vector[at] = Math.round(((values[at] ?? 0) / largest) * 127);
  }
  return vector;
}

/** The direction halfway between two vectors of one size. */
export function midway(first: Int8Array, second: Int8Array): Int8Array {
  const [firstLength, secondLength] = [Math.hypot(...first) || 1, Math.hypot(...second) || 1];
  return quantize(
    Float64Array.from(first, (value, at) => value / firstLength + (second[at] ?? 0) / secondLength),
  );
}

export function toBytes(vector: Int8Array): Uint8Array<ArrayBuffer> {
  return Buffer.from(vector.buffer as ArrayBuffer, vector.byteOffset, vector.length);
}

export function cosine(query: Int8Array, stored: Uint8Array): number {
  const other = new Int8Array(stored.buffer, stored.byteOffset, stored.length);
  let [product, querySquares, otherSquares] = [0, 0, 0];
  for (let at = 0; at < query.length; at++) {
    const first = query[at] ?? 0;
    const second = other[at] ?? 0;
    product += first * second;
    querySquares += first * first;
    otherSquares += second * second;
  }
  return product && product / Math.sqrt(querySquares * otherSquares);
}

/**
 * The signs of a vector after a fixed pseudo-random rotation. The share of bits in which two
 * sketches differ estimates the angle between their vectors, so one index serves any model's size.
 * Stored sketches depend on every detail here.
 */
export function sketchOf(vector: Int8Array): Buffer {
  const values = new Float64Array(Math.max(SKETCH_BITS, 2 ** Math.ceil(Math.log2(vector.length))));
  values.set(vector);
  for (let round = 1; round <= ROTATION_ROUNDS; round++) {
    for (let at = 0; at < values.length; at++) {
      values[at] = (values[at] ?? 0) * (1 - 2 * (scramble(round * values.length + at) & 1));
    }
    hadamardTransform(values);
  }
  const sketch = Buffer.alloc(SKETCH_BITS / 8);
  for (let bit = 0; bit < SKETCH_BITS; bit++) {
    sketch[bit >> 3] = (sketch[bit >> 3] ?? 0) | (Number((values[bit] ?? 0) > 0) << (bit & 7));
  }
  return sketch;
}

/** MurmurHash3's finalizer: every bit of the result depends on every bit of the input. */
export function scramble(value: number): number {
  const once = Math.imul(value ^ (value >>> 16), 0x85ebca6b);
  const twice = Math.imul(once ^ (once >>> 13), 0xc2b2ae35);
  return twice ^ (twice >>> 16);
}

function hadamardTransform(values: Float64Array): void {
  for (let span = 1; span < values.length; span *= 2) {
    for (let start = 0; start < values.length; start += span * 2) {
      for (let at = start; at < start + span; at++) {
        const first = values[at] ?? 0;
        const second = values[at + span] ?? 0;
        values[at] = first + second;
        values[at + span] = first - second;
      }
    }
  }
}
