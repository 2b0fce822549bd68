//! What the programs in `bin` share: the control connection, the process around a server, and the work function.

pub mod control;
pub mod host;
pub mod jobs;
mod profile;
pub mod sleep;
mod tls;
pub mod usage;
pub mod work;

/// A cause that ends the program, or one request.
pub type Error = Box<dyn std::error::Error + Send + Sync>;
