//! What a tool's handler is given.

use crate::access::Mode;
use crate::access::guard::Guard;
use crate::agents::Caller;
use crate::services::Services;
use std::sync::Arc;

#[derive(Clone)]
pub struct Call {
    pub services: Arc<Services>,
    /// The mode that the call was admitted in.
    pub mode: Mode,
    pub guard: Arc<Guard>,
    pub caller: Caller,
}
