import { expect } from 'chai';
import { ApiError, describeStatus, isNotFound } from '../../../src/kube/api-error.js';
import { collectionPath } from '../../../src/kube/objects.js';
import { proxyFromEnvironment } from '../../../src/kube/proxy.js';
import { parseDuration } from '../../../src/util/duration.js';

describe('the proxy from the environment', () => {
  const table = [
    ['https://api.example.com', '', true],
    ['https://127.0.0.2:6443', '', false],
    ['https://localhost', '', false],
    ['https://api.example.com', '*', false],
    ['https://api.example.com', 'other.com, Example.com', false],
    ['https://example.com', '.example.com', true],
    ['https://badexample.com', 'example.com', true],
    ['https://api.example.com:6443', 'api.example.com:443', true],
    ['https://192.0.2.9', '192.0.2.0/24', false],
    ['https://192.0.2.9', '198.51.100.0/24,nonsense/99', true],
    ['https://[2001:db8::1]:6443', '2001:db8::/32', false],
    ['http://api.example.com', '', false],
  ];
  for (const [server, NO_PROXY, used] of table) {
    it(`${used ? 'serves' : 'skips'} ${server} with NO_PROXY=${NO_PROXY}`, () => {
      expect(proxyFromEnvironment(new URL(server), { HTTPS_PROXY: 'proxy:3128', NO_PROXY })).to.equal(
        used ? 'http://proxy:3128' : undefined,
      );
    });
  }
});

describe("the server's errors", () => {
  const status = (message, causes = []) => ({ reason: 'NotFound', message, causes });

  it('count as absent only when they are about the object', () => {
    const absent = (code, answer) => isNotFound(new ApiError('read', code, answer, false));
    expect(absent(404, status('configmaps "a" not found'))).to.equal(true);
    expect([
      absent(404),
      absent(404, status('the server could not find the requested resource')),
      absent(403, status('')),
    ]).to.eql([false, false, false]);
  });

  it("lose the dump of the rejected value, and all of a Secret's", () => {
    const cause = {
      field: 'spec.selector',
      reason: 'FieldValueInvalid',
      message: 'Invalid value: {"matchLabels":{"a":"hunter2"}}: field is immutable',
    };
    expect(describeStatus(status('', [cause]), false)).to.equal('spec.selector: field is immutable');
    expect(
      describeStatus(status('failed to create typed patch object: .data.pin: expected string, got &{1234}'), true),
    ).to.equal('.data.pin: expected string');
    expect(describeStatus(status('admission webhook "a.b" denied the request: hunter2'), true)).to.equal(
      'admission webhook "a.b"',
    );
  });
});

describe('requests', () => {
  it('encode their paths', () => {
    expect(collectionPath({ apiVersion: 'v1', plural: 'pods', namespaced: true }, 'a?b#c')).to.equal(
      '/api/v1/namespaces/a%3Fb%23c/pods',
    );
  });

  it("take kubectl's durations", () => {
    expect(['0', '5', '1m30s', '1.5s', '250ms'].map(parseDuration)).to.eql([0, 5000, 90_000, 1500, 250]);
    for (const text of ['soon', '-1s', '5 s']) expect(() => parseDuration(text)).to.throw('not a duration');
  });
});
