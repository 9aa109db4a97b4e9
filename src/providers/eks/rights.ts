import { z } from 'zod';
import type { Caller } from '../../core/calls/caller';
import { numbered, queryRequest, type AwsApi } from './api';
import { xmlList } from './wire';

const identity = z.object({ GetCallerIdentityResult: z.object({ Arn: z.string() }) });
const role = z.object({ GetRoleResult: z.object({ Role: z.object({ Arn: z.string() }) }) });
const simulation = z.object({
  SimulatePrincipalPolicyResult: z.object({
    EvaluationResults: xmlList(
      z.object({
        EvalActionName: z.string(),
        EvalDecision: z.string(),
        MissingContextValues: xmlList(z.string()),
      }),
    ),
  }),
});

export async function callerArn(api: AwsApi, calls: Caller, region: string): Promise<string> {
  const { body } = await api.read(calls, queryRequest('sts', region, 'GetCallerIdentity'), identity);
  return body.GetCallerIdentityResult.Arn;
}

/** The actions that IAM's simulator is sure to deny. One that hangs on a condition is not among them. */
export async function deniedActions(
  api: AwsApi,
  calls: Caller,
  { region, resource, actions }: { region: string; resource: string; actions: string[] },
): Promise<string[]> {
  let principal = await callerArn(api, calls, region);
  // A session's ARN leaves out its role's path.
  const RoleName = /:assumed-role\/([^/]+)/.exec(principal)?.[1];
  if (RoleName) {
    const { body } = await api.read(calls, queryRequest('iam', region, 'GetRole', { RoleName }), role);
    principal = body.GetRoleResult.Role.Arn;
  }
  const request = queryRequest('iam', region, 'SimulatePrincipalPolicy', {
    PolicySourceArn: principal,
    'ResourceArns.member.1': resource,
    ...numbered('ActionNames.member', actions),
  });
  const { SimulatePrincipalPolicyResult: result } = (await api.read(calls, request, simulation)).body;
  return result.EvaluationResults.filter(
    ({ EvalDecision, MissingContextValues }) =>
      EvalDecision !== 'allowed' && MissingContextValues.length === 0,
  ).map(({ EvalActionName }) => EvalActionName);
}
