import { describe, expect, it } from 'vitest';
import { SUBSCRIPTION } from '../../../src/sandbox/index';
import { COMPUTE, open } from './client';

const SET = `${COMPUTE}/virtualMachineScaleSets/work`;
const FILTERED = `${COMPUTE}/virtualMachines?$expand=instanceView&$filter='virtualMachineScaleSet/id' eq '${SET}'`;
const group = (set, rest = {}) => ({
  clusters: [
    { cloud: 'vmss', name: 'rg', context: 'c', sets: [{ name: 'work', count: 3, ...set }], ...rest },
  ],
});
const codes = ({ properties }) => properties.instanceView.statuses.map(({ code }) => code).sort();

describe('a scale set', () => {
  it('scales out, and its nodes carry its instances’ ids', async () => {
    const box = open(group({}));
    const { endTime } = await box.finish(await box.call('PATCH', SET, { sku: { capacity: 4 } }));
    expect(endTime).toBe('2026-01-05T10:00:35.0000000+00:00');
    const { value } = await box.get(`${SET}/virtualMachines?$expand=instanceView`);
    expect(value.map(codes)).toEqual(Array(4).fill(['PowerState/running', 'ProvisioningState/succeeded']));
    expect(box.control.nodes('c').map(({ spec }) => spec.providerID)).toEqual(
      value.map(({ id }) => `azure://${id}`),
    );
  });

  it.each(['Uniform', 'Flexible'])('can fail partway through a delete (%s)', async (mode) => {
    const box = open(
      group({
        mode,
        behaviour: { failure: { code: 'InternalExecutionError', message: 'No.', machines: 1 } },
      }),
    );
    const ids = async () =>
      (await box.get(`${SET}/virtualMachines`)).value.map(({ instanceId }) => instanceId);
    const [first, ...rest] = await ids();
    const status = await box.finish(
      await box.call('POST', `${SET}/delete`, { instanceIds: [first, rest[0]] }),
    );
    expect(status).toMatchObject({ status: 'Failed', error: { code: 'InternalExecutionError' } });
    expect(await ids()).toEqual(rest);
    expect((await box.get(SET)).sku.capacity).toBe(2);
  });

  it('that is Flexible refuses the Uniform calls, and pages 2,000 VMs by a filter', async () => {
    const box = open(group({ mode: 'Flexible', count: 2000, failed: 1 }, { context: null }));
    expect((await box.get(`${SET}/virtualMachines?$expand=instanceView`)).error.code).toBe('BadRequest');
    expect((await box.get(`${SET}/virtualMachines/work_1/instanceView`)).error.code).toBe('InvalidParameter');
    const vms = [];
    for (let link = FILTERED; link;) {
      const { value, nextLink } = await box.get(link);
      vms.push(...value);
      link = nextLink;
    }
    expect(new Set(vms.map(({ name }) => name)).size).toBe(2000);
    expect(codes(vms.at(-1))).toEqual(['ProvisioningState/failed/AllocationFailed']);
  });

  it('can refuse the filtered list, and still answer for each VM', async () => {
    const box = open(group({ mode: 'Flexible' }, { refusesFilteredList: true }));
    expect((await box.call('GET', FILTERED)).status).toBe(400);
    const [{ id }] = (await box.get(`${SET}/virtualMachines`)).value;
    expect((await box.get(`${id}/instanceView`)).statuses).toHaveLength(2);
  });

  it('that AKS manages is tagged with its pool', async () => {
    const path = `/subscriptions/${SUBSCRIPTION}/resourceGroups/mc_rg_c_westeurope/providers/Microsoft.Compute/virtualMachineScaleSets`;
    const { value } = await open().get(path);
    expect(value.map(({ tags }) => tags['aks-managed-poolName'])).toEqual(['system', 'work']);
  });
});
