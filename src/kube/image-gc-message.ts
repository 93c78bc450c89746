export interface RemovalFailure {
  /** Hexadecimal and often cut short. CRI-O names only the container. */
  readonly imageId: string | null;
  /** `container`: one holds it. `parent`: other images are built on it. `several-names`: Docker wants force. */
  readonly cause: 'container' | 'parent' | 'several-names' | 'other';
  readonly containerId: string | null;
  readonly message: string;
}

export interface ImageGcOutcome {
  readonly wantedBytes: number | null;
  /** The sum of the sizes that the runtime reported, not a measurement of the disk. */
  readonly freedBytes: number | null;
  readonly usagePercent: number | null;
  /** Empty where the pass only fell short of its target. */
  readonly failures: readonly RemovalFailure[];
}

const FAILED_PASS =
  /(?:wanted|attempted) to free (?:\d|images older)|Insufficient free disk space on the node's image|invalid capacity 0 on image/i;
/** The kubelet counts in 64 bits. */
const MAX_DIGITS = 19;
const DELETION_ERRORS = 'errors in image deletion: ';

function numberIn(message: string, pattern: RegExp): number | null {
  const digits = pattern.exec(message)?.[1];
  return digits === undefined || digits.length > MAX_DIGITS ? null : Number(digits);
}

function causeOf(message: string): RemovalFailure['cause'] {
  if (message.includes('dependent child images')) return 'parent';
  if (/(?:used by|in use by an?) (?:\w+ )?container|is using its referenced image/.test(message)) {
    return 'container';
  }
  return /referenced in (?:multiple|one or more) repositories/.test(message) ? 'several-names' : 'other';
}

/** One refusal, in the words of Docker or CRI-O. */
export function parseRemovalFailure(message: string): RemovalFailure {
  const image = /(?:unable to delete|referenced image) (?:sha256:)?([0-9a-f]{12,64})\b/.exec(message);
  const container = /(?:container|used by) ([0-9a-f]{12,64})\b/.exec(message);
  return {
    imageId: image?.[1] ?? null,
    cause: causeOf(message),
    containerId: container?.[1] ?? null,
    message,
  };
}

function removalFailures(message: string): RemovalFailure[] {
  const start = message.indexOf(DELETION_ERRORS);
  if (start < 0) return [];
  const errors = message.slice(start + DELETION_ERRORS.length).trim();
  if (!errors.startsWith('[')) return [parseRemovalFailure(errors)];
  const end = errors.lastIndexOf(']');
  return errors
    .slice(1, end < 0 ? undefined : end)
    .split(/, (?=rpc error|Error response from daemon)/)
    .map(parseRemovalFailure);
}

/** The error of a failed image GC pass, as any kubelet logs it or reports it in an event. */
export function parseImageGcMessage(message: string): ImageGcOutcome | undefined {
  if (!FAILED_PASS.test(message)) return undefined;
  return {
    wantedBytes: numberIn(message, /to free (\d+)/),
    freedBytes: numberIn(message, /(?:freed|only found) (\d+)/),
    usagePercent: numberIn(message, /\((\d+)% of /),
    failures: removalFailures(message),
  };
}
