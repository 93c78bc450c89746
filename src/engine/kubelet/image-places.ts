import { canonicalName, findImage, isNamed, type StoredImage } from './image-store.js';

type Images = readonly StoredImage[];

/**
 * Where each name and ID first is in a node's list of images, so that a look-up does not read them all. A list passes
 * its map on to the next. The map only grows, so forks share it, and a place in it may be that of another fork.
 */
export class ImagePlaces {
  private constructor(
    readonly images: Images,
    private readonly places: Map<string, number>,
  ) {}

  static of(images: Images): ImagePlaces {
    const known = new ImagePlaces(images, new Map());
    images.forEach((image, place) => known.note(image, place));
    return known;
  }

  /** What `findImage` gives. */
  find(name: string): StoredImage | undefined {
    const canonical = canonicalName(name);
    const asWritten = canonical === name ? undefined : this.places.get(name);
    const place = Math.min(this.places.get(canonical) ?? Infinity, asWritten ?? Infinity);
    if (place === Infinity) return undefined;
    const image = this.images[place];
    return image && isNamed(image, name, canonical) ? image : findImage(this.images, name);
  }

  withAdded(image: StoredImage): ImagePlaces {
    this.note(image, this.images.length);
    return new ImagePlaces(this.images.concat(image), this.places);
  }

  /** Each image must have the names and ID of the one that was in its place. */
  withChanged(images: Images): ImagePlaces {
    return new ImagePlaces(images, this.places);
  }

  /** For an image that has been put at this place of the list. */
  note({ id, names }: StoredImage, place: number): void {
    const { places } = this;
    if (!places.has(id)) places.set(id, place);
    for (const name of names) if (name !== id && !places.has(name)) places.set(name, place);
  }
}
