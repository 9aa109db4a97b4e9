import { createHash } from 'node:crypto';
import { readFileSync, readlinkSync } from 'node:fs';
import { hostname, uptime } from 'node:os';
import { codeOf } from './storage-error';

/** A writer touches its lock this often, which is all that another machine can go by. */
export const HEARTBEAT_SECONDS = 10;
const MISSED_HEARTBEATS = 6;

/** Linux tells when a process began, which a reused pid does not share, and whether it is a zombie. */
function linuxProcess(pid: number): { start: string; zombie: boolean } | undefined {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, 'utf8')
      .replace(/^.*\) /s, '')
      .split(' ');
    return { start: fields[19] ?? '', zombie: fields[0] === 'Z' };
  } catch {
    return undefined;
  }
}

/** Pids mean something only among the processes of one machine and one container. */
function machineId(): string {
  let namespace = '';
  try {
    namespace = readlinkSync('/proc/self/ns/pid');
  } catch {
    // Only Linux has one.
  }
  return createHash('sha256').update(`${hostname()} ${namespace}`).digest('hex').slice(0, 8);
}

let own: string | undefined;

/** This process, as `MACHINE.PID.START`. */
export function ownIdentity(): string {
  own ??= `${machineId()}.${process.pid}.${linuxProcess(process.pid)?.start ?? Math.round(performance.timeOrigin)}`;
  return own;
}

export function isAlive(identity: string, secondsSinceHeartbeat: number): boolean {
  if (identity === ownIdentity()) return true;
  const [machine, pidText, start] = identity.split('.');
  const pid = Number(pidText);
  if (!(pid > 0)) return false;
  if (machine !== ownIdentity().split('.')[0])
    return secondsSinceHeartbeat < HEARTBEAT_SECONDS * MISSED_HEARTBEATS;
  if (pid === process.pid) return false;
  const known = linuxProcess(pid);
  if (known) return known.start === start && !known.zombie;
  if (secondsSinceHeartbeat > uptime()) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}
