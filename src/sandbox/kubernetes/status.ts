import { refusal } from '../http/service';

export function statusBody(code: number, reason: string | undefined, message: string, details?: object) {
  return {
    kind: 'Status',
    apiVersion: 'v1',
    metadata: {},
    status: 'Failure',
    message,
    reason,
    details,
    code,
  };
}

export function failure(code: number, reason: string | undefined, message: string, details?: object): Error {
  return refusal(code, statusBody(code, reason, message, details));
}

export function notFound(resource: string, name: string): Error {
  return failure(404, 'NotFound', `${resource} "${name}" not found`, { name, kind: resource });
}

export function badRequest(message: string): Error {
  return failure(400, 'BadRequest', message);
}
