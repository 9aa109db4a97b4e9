import { createHttpHeaders, type HttpClient } from '@azure/core-rest-pipeline';
import { readText, type Transport } from '../../network/transport';

/** Sends an Azure SDK's requests through Poolwatch's transport, which handles proxies and CAs. */
export function httpClientOver(transport: Transport): HttpClient {
  return {
    async sendRequest(request) {
      const response = await transport({
        method: request.method,
        url: request.url,
        headers: request.headers.toJSON(),
        body: typeof request.body === 'string' ? request.body : undefined,
        signal: request.abortSignal instanceof AbortSignal ? request.abortSignal : undefined,
      });
      const bodyAsText = await readText(response);
      return { request, status: response.status, headers: createHttpHeaders(response.headers), bodyAsText };
    },
  };
}

/** Undefined for a text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ''));
  } catch {
    return undefined;
  }
}
