import type { Host } from '../../network/host';
import { connectionTo, type Connection, type Target } from './connection';

const EXPIRY_MARGIN_SECONDS = 10;
/** A cloud hands out kubeconfigs on a small budget, so a user who stays rejected does not ask at each retry. */
const RELOAD_SECONDS = 20;
/** A plan is followed at once by its start, which should not sit out the same hanging plugin again. */
const HANG = { seconds: 10, rememberedSeconds: 5 };

/** One cluster's credentials: fetched once for all who wait, and again when they end or are rejected. */
export class Credentials {
  private held: Connection | undefined;
  private fetching: Promise<Connection> | undefined;
  private hung: { error: unknown; until: number } | undefined;
  private rejected = false;
  private reloadedAt = -Infinity;

  constructor(
    private readonly host: Host,
    private target: Target,
    private readonly reload: () => Promise<Target>,
  ) {}

  /** The connection, and the headers for the next request on it. */
  async get(): Promise<{ connection: Connection; headers: Connection['headers'] }> {
    const ended = (this.held?.expires ?? Infinity) - EXPIRY_MARGIN_SECONDS < this.host.clock.now().wall;
    const connection =
      this.held && !ended
        ? this.held
        : await (this.fetching ??= this.fetchUnlessHung().finally(() => (this.fetching = undefined)));
    const { headers, token } = connection;
    return {
      connection,
      headers: token ? { ...headers, authorization: `Bearer ${await token()}` } : headers,
    };
  }

  /** The server turned this connection down. Requests that were already on their way do not renew it twice. */
  reject(connection: Connection): void {
    if (this.held !== connection) return;
    this.held = undefined;
    this.rejected = true;
  }

  private async fetchUnlessHung(): Promise<Connection> {
    const { clock } = this.host;
    const start = clock.now().mono;
    if (this.hung && start < this.hung.until) throw this.hung.error;
    try {
      return await this.fetch();
    } catch (error) {
      const end = clock.now().mono;
      if (end - start >= HANG.seconds) this.hung = { error, until: end + HANG.rememberedSeconds };
      throw error;
    }
  }

  private async fetch(): Promise<Connection> {
    const { clock } = this.host;
    const onDisk = this.target.user.file !== undefined;
    if (this.rejected && (onDisk || clock.now().mono - this.reloadedAt >= RELOAD_SECONDS)) {
      this.reloadedAt = clock.now().mono;
      this.target = await this.reload();
    }
    const connection = await connectionTo(this.host, this.target);
    if (this.rejected) await connection.token?.({ renew: true });
    this.rejected = false;
    // A credential that is born ended says only that the two clocks disagree; a 401 will tell when it has.
    const usable = (connection.expires ?? Infinity) - EXPIRY_MARGIN_SECONDS > clock.now().wall;
    this.held = usable
      ? connection
      : { ...connection, expires: clock.now().wall + 2 * EXPIRY_MARGIN_SECONDS };
    return this.held;
  }
}
