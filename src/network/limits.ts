/** For the name lookup, the proxy and the TLS handshake together. */
export const CONNECT_SECONDS = 10;

/**
 * A change that is sent on a socket which the server has just closed counts as a lost answer. So the socket
 * used last is taken first, and an idle one is dropped well before servers and load balancers drop theirs.
 */
export const POOLING = { keepAlive: true, scheduling: 'lifo', timeout: 15_000 } as const;
