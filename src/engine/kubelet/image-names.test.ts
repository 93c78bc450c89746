import { expect, it } from 'vitest';
import { ImageFinder, imagesMatching, isReleasePayload, repositoryMatcher } from './image-names.js';

const DIGEST = `sha256:${'d'.repeat(64)}`;
const NGINX = {
  id: `sha256:${'a'.repeat(64)}`,
  names: ['docker.io/library/nginx:latest', `docker.io/library/nginx@${DIGEST}`],
};
const TOOL = { id: 'b'.repeat(64), names: ['host:5000/team/tool:1'] };
const IMAGES = [NGINX, TOOL];

it.each([
  ...['nginx', 'nginx:latest', 'library/nginx', 'docker.io/nginx', 'index.docker.io/library/nginx:latest'],
  ...[`nginx:moved@${DIGEST}`, `docker-pullable://nginx@${DIGEST}`, `mirror.example/x@${DIGEST}`, DIGEST],
  ...[NGINX.id, 'a'.repeat(64), 'a'.repeat(13), `docker://${NGINX.id}`],
])('finds an image by %s', (reference) => {
  expect(new ImageFinder(IMAGES).find(reference)).toEqual([NGINX]);
});

it.each([
  '',
  'nginx:1',
  'quay.io/nginx',
  'host:5000/team/tool',
  'ool:1',
  'aaa',
  `nginx@sha256:${'e'.repeat(64)}`,
])('finds none by %j', (reference) => expect(new ImageFinder(IMAGES).find(reference)).toEqual([]));

it.each([
  ['nginx', 'docker.io/library/nginx', true],
  ['quay.io/*', 'quay.io/a/b', true],
  ['quay.io/a?', 'quay.io/ab', true],
  ['nginx', 'quay.io/nginx', false],
  ['quay.io/a', 'quay.io/ab', false],
  ['quay.io/a', 'quay-io/a', false],
  ['quay.io/a', 'x.quay.io/a', false],
])('--repository %s on %s is %s', (glob, repository, matches) => {
  expect(repositoryMatcher([glob])(repository)).toBe(matches);
});

it.each([
  'host:5000/team/tool',
  'host:5000/*',
  'team/tool:*',
  'tool',
  '*:1',
  `sha256:${TOOL.id}`,
  'b'.repeat(12),
])('--keep %s keeps', (glob) => expect(imagesMatching(glob, IMAGES)).toEqual([TOOL]));

it.each([
  ['quay.io/openshift-release-dev/ocp-v4.0-art-dev', true],
  ['quay.io/openshift-release-dev/ocp-release', true],
  ['mirror.example/openshift/release-images', true],
  ['mirror.example/ocp4/openshift4', true],
  ['registry.redhat.io/redhat/redhat-operator-index', false],
  ['registry.redhat.io/openshift4/ose-cli', false],
  ['quay.io/acme/release', false],
])('%s is a release payload: %s', (repository, expected) => {
  expect(isReleasePayload(repository)).toBe(expected);
});
