//! The connection to bench, as `go doc ./runtimes` describes it.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::sync::Mutex;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use crate::Error;

// Installations share cargo's build folder, where a file's age would decide whether this crate is compiled again.
// Reading a variable that names the installation leaves cargo no choice.
const _: Option<&str> = option_env!("WIRECOST_INSTALLATION");

/// Runs a program on tokio's default runtime, as `#[tokio::main]` would, and ends it with the cause of a failure.
pub fn run(program: impl Future<Output = Result<(), Error>>) -> ! {
    // SAFETY: no other thread has been started yet.
    // Bench names every address itself, and the A2A SDK has no other way to keep its webhooks from a proxy.
    unsafe { std::env::set_var("NO_PROXY", "*") };
    let runtime = tokio::runtime::Runtime::new().unwrap_or_else(|cause| exit(Err(cause.into())));
    exit(runtime.block_on(program))
}

/// Ends the process at once, whatever its tasks are doing.
pub fn exit(outcome: Result<(), Error>) -> ! {
    if let Err(cause) = &outcome {
        eprintln!("{cause}");
    }
    std::process::exit(outcome.is_err().into())
}

/// The messages from bench.
pub struct Requests(BufReader<TcpStream>);

/// The way back to bench, for any number of tasks.
pub struct Replies(Mutex<TcpStream>);

/// Calls bench back and returns its first message.
pub fn connect<Config: DeserializeOwned>() -> Result<(Config, Requests, Replies), Error> {
    let variable = std::env::var("WIRECOST_CONTROL").unwrap_or_default();
    let (address, password) = variable.split_once(' ').ok_or("this program is started by bench")?;
    let stream = TcpStream::connect(address)?;
    stream.set_nodelay(true)?;
    let (mut requests, replies) = (Requests(BufReader::new(stream.try_clone()?)), Replies(Mutex::new(stream)));
    replies.send(&password);
    Ok((requests.receive()?.ok_or("bench has gone")?, requests, replies))
}

impl Requests {
    /// Blocks until the next message. There is none once bench has gone.
    pub fn receive<Message: DeserializeOwned>(&mut self) -> Result<Option<Message>, Error> {
        let mut line = String::new();
        match self.0.read_line(&mut line) {
            Ok(_) if line.ends_with('\n') => Ok(Some(serde_json::from_str(&line)?)),
            _ => Ok(None),
        }
    }
}

impl Replies {
    pub fn send(&self, message: &impl Serialize) {
        let mut line = serde_json::to_vec(message).expect("a message holds only text and numbers");
        line.push(b'\n');
        let _ = self.0.lock().unwrap().write_all(&line); // If bench has gone, the reader ends the program.
    }

    /// Says that the program is ready, and which versions of its protocol's crates it was built with.
    pub fn hello(&self, address: &str, crates: &[&str]) {
        #[derive(Serialize)]
        struct Hello<'a> {
            address: &'a str,
            runtime: String,
            modules: BTreeMap<&'a str, &'a str>,
            /// Only a client is asked this. Reqwest shows its caller no traffic.
            relay_counts: bool,
        }
        let version = |name: &str| {
            let (_, entry) = include_str!("../Cargo.lock").split_once(&format!("name = \"{name}\"\nversion = \""))?;
            entry.split('"').next()
        };
        let names = crates.iter().chain(&["hyper", "tokio"]);
        self.send(&Hello {
            address,
            runtime: format!("rust {}", option_env!("WIRECOST_TOOLCHAIN").unwrap_or("unknown")),
            modules: names.filter_map(|name| Some((*name, version(name)?))).collect(),
            relay_counts: true,
        });
    }
}

/// An arm's protocol options.
#[derive(Default, Deserialize)]
pub struct Options(Option<BTreeMap<String, String>>);

impl Options {
    /// Returns an empty text for an option that is not set.
    pub fn get(&self, key: &str) -> &str {
        self.0.as_ref().and_then(|options| options.get(key)).map_or("", String::as_str)
    }
}

/// Reads null as the type's default, since Go writes an empty list or map so.
pub fn or_default<'de, D: Deserializer<'de>, T: Default + Deserialize<'de>>(from: D) -> Result<T, D::Error> {
    Option::deserialize(from).map(Option::unwrap_or_default)
}
