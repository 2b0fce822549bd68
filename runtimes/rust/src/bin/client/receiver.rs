//! Takes the callbacks of push. Each operation has a path of its own.

use std::collections::HashMap;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, OnceLock};
use std::time::Instant;

use axum::body::Bytes;
use axum::extract::DefaultBodyLimit;
use axum::http::{HeaderMap, StatusCode, Uri, header};
use axum::response::IntoResponse;
use tokio::sync::mpsc;
use wirecost::jobs::{Webhook, random_id};
use wirecost::{Error, host};

use crate::failure::Failure;
use crate::link::Link;

/// A callback's body, with the time of its arrival.
type Callback = Result<(Bytes, Instant), Failure>;

pub struct Receiver {
    link: &'static Link,
    /// Where the server reaches the receiver.
    url: OnceLock<String>,
    token: String,
    waiting: Mutex<HashMap<String, mpsc::UnboundedSender<Callback>>>,
}

/// One operation's callbacks. Those that come after it was dropped are late words about a finished job, and no fault.
pub struct Inbox {
    receiver: &'static Receiver,
    path: String,
    pub callbacks: mpsc::UnboundedReceiver<Callback>,
}

impl Drop for Inbox {
    fn drop(&mut self) {
        self.receiver.waiting.lock().unwrap().remove(&self.path);
    }
}

impl Receiver {
    pub fn new(link: &'static Link) -> &'static Self {
        Box::leak(Box::new(Self { link, url: OnceLock::new(), token: random_id(), waiting: Mutex::default() }))
    }

    pub fn set_url(&self, url: String) {
        self.url.get_or_init(|| url);
    }

    /// Returns the address on which it listens.
    pub async fn listen(&'static self) -> Result<String, Error> {
        let listener = host::listen("").await?;
        let address = listener.local_addr()?.to_string();
        let receive = async |uri, headers, body| {
            let closing = (!self.link.reuses()).then_some([(header::CONNECTION, "close")]);
            (self.receive(uri, headers, body), closing, ()).into_response()
        };
        let routes = axum::Router::new().fallback(receive).layer(DefaultBodyLimit::disable());
        tokio::spawn(host::serve_plain(listener, routes));
        Ok(address)
    }

    pub fn open(&'static self, operation: u64) -> (Webhook, Inbox) {
        let (path, (sender, callbacks)) = (format!("/{operation:08x}"), mpsc::unbounded_channel());
        self.waiting.lock().unwrap().insert(path.clone(), sender);
        let url = format!("{}{path}", self.url.get().map_or("", String::as_str));
        (Webhook { url, token: self.token.clone() }, Inbox { receiver: self, path, callbacks })
    }

    fn receive(&self, uri: Uri, headers: HeaderMap, body: Bytes) -> StatusCode {
        let arrived = Instant::now();
        self.link.counts.callbacks.fetch_add(1, Relaxed);
        self.link.counts.response_body_bytes.fetch_add(body.len() as i64, Relaxed);
        // The protocols do not agree on the header's name.
        let (status, callback) = match headers.values().any(|value| value.as_bytes().ends_with(self.token.as_bytes())) {
            true => (StatusCode::NO_CONTENT, Ok((body, arrived))),
            false => (StatusCode::UNAUTHORIZED, Err(Failure::new("bad_token", "a callback came without its token"))),
        };
        if let Some(operation) = self.waiting.lock().unwrap().get(uri.path()) {
            let _ = operation.send(callback); // It may be ending just now.
        }
        status
    }
}
