export interface Sample {
  readonly name: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly value: number;
}

/** A page of Prometheus metrics, as a test reads it. */
export class Scrape {
  readonly samples: readonly Sample[];

  static async of(url: string): Promise<Scrape> {
    return new Scrape(await (await fetch(`${url}/metrics`)).text());
  }

  constructor(readonly text: string) {
    this.samples = [...text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm)].map(([, name, pairs = '', value]) => {
      const labels = [...pairs.matchAll(/(\w+)=("(?:[^"\\]|\\.)*")/g)].map(([, key, quoted]) => [
        key,
        JSON.parse(quoted!),
      ]);
      return { name: name!, labels: Object.fromEntries(labels), value: Number(value) };
    });
  }

  all(name: string, labels: Sample['labels'] = {}): Sample[] {
    const wanted = Object.entries(labels);
    return this.samples.filter(
      (sample) => sample.name === name && wanted.every(([key, value]) => sample.labels[key] === value),
    );
  }

  /** The sum of the matching samples, or undefined if there is none. */
  value(name: string, labels?: Sample['labels']): number | undefined {
    const samples = this.all(name, labels);
    return samples.length > 0 ? samples.reduce((sum, { value }) => sum + value, 0) : undefined;
  }
}
