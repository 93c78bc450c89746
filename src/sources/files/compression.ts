import { Readable, pipeline } from 'node:stream';
import { constants, createGunzip, gunzipSync } from 'node:zlib';
import { InputError, messageOf } from '../../kube/errors.js';
import { bytesOf, type Bytes } from '../bytes.js';
import { LIMITS, MIB, RefusedError, formatSize } from '../limits.js';

const SIGNATURES = {
  gzip: [0, '1f8b08'],
  xz: [0, 'fd377a585a00'],
  zip: [0, '504b0304'],
  tar: [257, '7573746172'],
  zstd: [0, '28b52ffd'],
  bzip2: [4, '314159265359'],
  '7z': [0, '377abcaf271c'],
  rar: [0, '526172211a07'],
} as const;

export type Packing = keyof typeof SIGNATURES;

export const SIGNATURE_BYTES = 512;

export function packingOf(bytes: Bytes): Packing | undefined {
  const head = Buffer.from(bytes.read(0, SIGNATURE_BYTES));
  return (Object.keys(SIGNATURES) as Packing[]).find((packing) => {
    const [offset, signature] = SIGNATURES[packing];
    return head.toString('hex', offset, offset + signature.length / 2) === signature;
  });
}

export function streamOf(bytes: Bytes): Readable {
  function* chunks(): Iterable<Uint8Array> {
    for (let offset = 0; offset < bytes.size; offset += MIB) yield bytes.read(offset, offset + MIB);
  }
  return Readable.from(chunks(), { objectMode: false });
}

/**
 * Counts what comes out of one compressed file, and refuses a bomb. Told how much has gone in so far, it refuses a
 * large one as soon as a small one.
 */
export function expansionGuard(
  packedBytes: number,
  source: string,
): (chunkBytes: number, takenBytes?: number) => void {
  let expandedBytes = 0;
  return (chunkBytes, takenBytes = packedBytes) => {
    const byRatio = Math.max(LIMITS.expansionFreeBytes, takenBytes * LIMITS.expansionRatio);
    expandedBytes += chunkBytes;
    if (expandedBytes <= Math.min(byRatio, LIMITS.expandedBytes)) return;
    const limit =
      expandedBytes > byRatio ? `${LIMITS.expansionRatio} times its size` : formatSize(LIMITS.expandedBytes);
    throw new RefusedError(
      `${source} expands past the limit of ${limit}`,
      'If you trust it, unpack it and give the result.',
    );
  };
}

/**
 * A stream that fails drops what it has buffered. This one is read as fast as it fills and gives all of that
 * before the error, so a truncated file loses nothing that could be decoded.
 */
export async function* drained(stream: Readable): AsyncIterable<Uint8Array> {
  const ready: Uint8Array[] = [];
  let ending: { error?: unknown } | undefined;
  let wake = (): void => {};
  const end = (error?: unknown): void => {
    ending ??= { error };
    for (let rest; (rest = stream.read() as Uint8Array | null);) ready.push(rest);
    wake();
  };
  stream
    .on('readable', () => wake())
    .on('end', end)
    .on('error', end);
  try {
    for (;;) {
      const chunk = ready.shift() ?? (ending ? null : (stream.read() as Uint8Array | null));
      if (chunk) yield chunk;
      else if (ending?.error) throw ending.error;
      else if (ending) return;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    stream.destroy();
  }
}

export async function* decompress(
  bytes: Bytes,
  packing: 'gzip' | 'xz',
  source: string,
): AsyncIterable<Uint8Array> {
  const guard = expansionGuard(bytes.size, source);
  // Errors reach the reader through the last stream.
  const gunzip =
    packing === 'gzip'
      ? pipeline(streamOf(bytes), createGunzip({ chunkSize: MIB / 4 }), () => {})
      : undefined;
  for await (const chunk of gunzip ? drained(gunzip) : unxz(bytes)) {
    guard(chunk.length, gunzip?.bytesWritten);
    yield chunk;
  }
}

async function* unxz(bytes: Bytes): AsyncIterable<Uint8Array> {
  const { XzReadableStream } = (await import('xz-decompress')).default;
  try {
    yield* new XzReadableStream(Readable.toWeb(streamOf(bytes)) as never) as AsyncIterable<Uint8Array>;
  } catch (cause) {
    throw new Error('the xz data breaks off', { cause });
  }
}

/** For a log that is read on demand, where there is no way to wait. */
export function gunzipIfPacked(bytes: Bytes): Bytes {
  if (packingOf(bytes) !== 'gzip') return bytes;
  const options = { finishFlush: constants.Z_SYNC_FLUSH, maxOutputLength: LIMITS.textBytes };
  try {
    return bytesOf(gunzipSync(bytes.read(0, bytes.size), options));
  } catch (error) {
    const tooLarge = `it expands past the limit of ${formatSize(LIMITS.textBytes)} for text`;
    throw new InputError(error instanceof RangeError ? tooLarge : `damaged gzip data: ${messageOf(error)}`);
  }
}
