// How a host tells the failures of a use case apart, and refuses what it has asked for itself.
export {
  hasKind,
  invalid,
  messageOf,
  PoolwatchError,
  problemOf,
  signInError,
  type Problem,
} from '../core/errors';
