//! The process around a server: its listener, TLS and token check, and the answers to bench's queries. Every protocol
//! gets the same.

use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use futures::future::BoxFuture;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use tokio::net::{TcpListener, TcpSocket};

use crate::control::{self, Options, Replies, Requests};
use crate::profile::{self, Profiler};
use crate::usage::{self, Usage};
use crate::work::Worker;
use crate::{Error, tls};

/// The largest request that a server takes, where its SDK lets it choose.
pub const MAX_REQUEST_BYTES: usize = 32 << 20;

/// Bench's first message to a server.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub options: Options,
    /// Empty means a free port on loopback.
    pub listen: String,
    pub content: Option<Box<RawValue>>,
    pub tls: Option<tls::Credentials>,
    handicap_ns: u64,
    dir: PathBuf,
    token: String,
    require_token: bool,
}

/// How a protocol's server takes its requests.
pub enum Server {
    Http(Router),
    /// The future serves standard input and output.
    Pipes(BoxFuture<'static, Result<(), Error>>),
}

/// Serves what `make` returns until bench has gone. `crates` names the protocol's SDK, if it has one.
pub fn serve(crates: &[&str], make: fn(&'static Config, &'static Worker) -> Result<Server, Error>) -> ! {
    control::run(async {
        let (config, requests, replies) = control::connect()?;
        let config: &Config = Box::leak(Box::new(config));
        let worker = Worker { handicap: Duration::from_nanos(config.handicap_ns), ..Worker::default() };
        let worker = &*Box::leak(Box::new(worker));
        let (address, serving) = match make(config, worker)? {
            Server::Http(routes) => over_http(config, routes).await?,
            Server::Pipes(serving) => (String::new(), serving),
        };
        replies.hello(&address, &[crates, &["axum"]].concat());
        // On a thread of its own, a query does not wait behind the load.
        std::thread::spawn(move || {
            let outcome = answer_queries(requests, replies, worker);
            let _ = std::fs::remove_dir_all(&config.dir); // Bench may have been first.
            control::exit(outcome)
        });
        serving.await?;
        std::future::pending().await // After the end of its input, bench still asks what the server has used.
    })
}

async fn over_http(
    config: &'static Config,
    mut routes: Router,
) -> Result<(String, BoxFuture<'static, Result<(), Error>>), Error> {
    if config.require_token {
        routes = routes.layer(from_fn_with_state(config, check_token));
    }
    let listener = listen(&config.listen).await?;
    let address = listener.local_addr()?.to_string();
    let serving: BoxFuture<_> = match &config.tls {
        Some(credentials) => {
            let secured = credentials.secure(without_nagle(listener))?;
            Box::pin(async { Ok(axum::serve(secured, routes).await?) })
        }
        None => Box::pin(serve_plain(listener, routes)),
    };
    Ok((address, serving))
}

/// Serves without TLS until the process ends.
pub async fn serve_plain(listener: TcpListener, routes: Router) -> Result<(), Error> {
    Ok(axum::serve(without_nagle(listener), routes).await?)
}

/// Axum leaves Nagle's algorithm on, and a stream then waits 40 ms for an acknowledgement.
fn without_nagle(
    listener: TcpListener,
) -> impl axum::serve::Listener<Io = tokio::net::TcpStream, Addr = std::net::SocketAddr> {
    listener.tap_io(|stream| drop(stream.set_nodelay(true)))
}

/// Takes HOST:PORT as Go does, where no host means every address.
pub async fn listen(address: &str) -> Result<TcpListener, Error> {
    let candidates = match address {
        "" => vec!["127.0.0.1:0".into()],
        port if port.starts_with(':') => vec![format!("[::]{port}"), format!("0.0.0.0{port}")],
        _ => vec![address.into()],
    };
    let mut refusal = String::new();
    for candidate in candidates {
        for address in tokio::net::lookup_host(candidate).await? {
            let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() };
            // The queue is long because a cell opens its connections all at once.
            let listening = socket.and_then(|socket| {
                socket.set_reuseaddr(true)?;
                socket.bind(address)?;
                socket.listen(4096)
            });
            match listening {
                Ok(listener) => return Ok(listener),
                Err(cause) => refusal = cause.to_string(),
            }
        }
    }
    Err(format!("cannot listen on {address}: {refusal}").into())
}

async fn check_token(State(config): State<&'static Config>, request: Request, next: Next) -> Response {
    let shown = request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    if shown.is_some_and(|(scheme, token)| scheme.eq_ignore_ascii_case("Bearer") && token == config.token)
        || request.uri().path().starts_with("/.well-known/")
    {
        return next.run(request).await;
    }
    (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, "Bearer")], "a bearer token is required").into_response()
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Query {
    reset_peak: bool,
    collect: bool,
    profile: Option<profile::Query>,
}

#[derive(Serialize)]
struct Reading {
    #[serde(flatten)]
    usage: Usage,
    jobs_started: u64,
    jobs_running: u64,
}

fn answer_queries(mut requests: Requests, replies: Replies, worker: &Worker) -> Result<(), Error> {
    let mut profiler = Profiler::default();
    while let Some(query) = requests.receive::<Query>()? {
        if let Some(wanted) = query.profile {
            profiler.handle(wanted).map_err(|cause| format!("cannot take the profile: {cause}"))?;
        }
        if query.collect {
            usage::trim();
        }
        if query.reset_peak {
            usage::reset_peak();
        }
        let (jobs_started, jobs_running) = (worker.started.load(Relaxed), worker.running.load(Relaxed));
        replies.send(&Reading { usage: usage::read(), jobs_started, jobs_running });
    }
    Ok(())
}
