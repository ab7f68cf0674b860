//! Times as people give them on a command line.

use std::time::SystemTime;

use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp};

/// A time ago (`90m`, `2h`, `7d`), a local date or time (`2026-03-01`, `2026-03-01 14:00`), or an RFC 3339 timestamp.
pub fn parse_moment(text: &str) -> Result<SystemTime, String> {
    let ago = || Timestamp::now().to_zoned_datetime(TimeZone::system()).checked_sub(text.parse::<Span>()?.abs());
    let local = || text.parse::<DateTime>()?.to_zoned_datetime(TimeZone::system());
    let moment = text.parse::<Timestamp>().or_else(|_| ago().or_else(|_| local()).map(|zoned| zoned.timestamp()));
    moment.and_then(SystemTime::try_from).map_err(|_| {
        "give a time ago (30m, 2h, 7d), a date (2026-03-01), or a date and time (2026-03-01T14:00)".to_owned()
    })
}
