import { expect } from 'chai';
import { renderError } from '../../../src/helm/charts/render-error.js';

describe("Helm's error in a render", () => {
  for (const [said, kind, exit] of [
    ['query: failed to query with labels: secrets is forbidden', 'HistoryForbidden', 1],
    ['another operation (install/upgrade/rollback) is in progress', 'HistoryBroken', 1],
    ['current release manifest contains removed kubernetes api(s)', 'HistoryBroken', 1],
    ['"web" has no deployed releases', 'NoDeployedRevision', 2],
    ['repo cm not found', 'UnknownRepository', 2],
    ['Kubernetes cluster unreachable', 'Failure', 1],
    ['path "./chart" not found', 'UsageError', 2],
  ]) {
    it(`is a ${kind}: ${said}`, () => {
      const error = renderError(`Error: UPGRADE FAILED: ${said}\n`, []);
      expect([error.constructor.name, error.exit]).to.eql([kind, exit]);
      expect(error.message).to.equal(`Helm cannot render the chart: ${said}`);
    });
  }
});
