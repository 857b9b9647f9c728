#include "governor/reason.h"

namespace ebbscale::governor {

Reason because(Cause cause) {
  switch (cause) {
    case Cause::deepest:
      return {cause, "the deepest exit fits"};
    case Cause::pinned:
      return {cause, "pinned by the stream"};
    case Cause::policy:
      return {cause, "by the policy's rule"};
    case Cause::deadline:
      return {cause, "the deadline allows no deeper exit"};
    case Cause::sharing:
      return {cause, "waits for other streams leave no time for a deeper exit"};
    case Cause::heat:
      return {cause, "the heat allows no deeper exit"};
    case Cause::reserve:
      return {cause, "room is kept for other apps' bursts of heat"};
    case Cause::cooling:
      return {cause, "cooling off to end the OS's throttling"};
    case Cause::sensor_lost:
      return {cause, "cautious: a temperature is lost"};
    case Cause::settling:
      return {cause, "a deeper exit fits, but changes of exit are kept rare"};
    case Cause::late_start:
      return {cause, "the frame began too late for a deeper exit"};
    case Cause::left_early:
      return {cause, "left at a milestone, for the deadline"};
    case Cause::too_slow:
      return {cause, "even exit 1 misses the deadline"};
    case Cause::slowed:
      return {cause, "slowed for the heat"};
    case Cause::too_hot:
      return {cause, "even exit 1 is too hot, so frames are skipped"};
    case Cause::overdue:
      return {cause, "its deadline passed before it could begin"};
    case Cause::unspecified:
      break;
  }
  return {};
}

}  // namespace ebbscale::governor
