//! A client's way to its server. Reqwest shows its caller no traffic, so bench's relay counts the messages over HTTP.

use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};

use reqwest::header::{CONNECTION, HeaderMap, HeaderName, HeaderValue};
use serde::Serialize;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::unix::pipe;
use tokio_util::io::{InspectReader, InspectWriter};
use wirecost::Error;

use crate::Config;

/// The totals of the callbacks, and of the lines on pipes.
#[derive(Default, Serialize)]
pub struct Counts {
    pub round_trips: AtomicI64,
    pub events: AtomicI64,
    pub callbacks: AtomicI64,
    pub request_body_bytes: AtomicI64,
    pub response_body_bytes: AtomicI64,
}

pub struct Link {
    pub counts: Counts,
    pub reusing: reqwest::Client,
    /// Gives each request a connection of its own.
    pub closing: reqwest::Client,
    reuse: AtomicBool,
}

impl Link {
    pub fn new(config: &Config) -> Result<Self, Error> {
        let mut headers = HeaderMap::new();
        for (name, value) in &config.headers {
            headers.insert(HeaderName::try_from(name)?, value.try_into()?);
        }
        // A pause between two cells can be longer than reqwest keeps an idle connection.
        let reusing = reqwest::Client::builder().default_headers(headers.clone()).pool_idle_timeout(None).build()?;
        headers.insert(CONNECTION, HeaderValue::from_static("close"));
        let closing = reqwest::Client::builder().default_headers(headers).pool_max_idle_per_host(0).build()?;
        Ok(Self { counts: Counts::default(), reusing, closing, reuse: AtomicBool::new(true) })
    }

    pub fn reuses(&self) -> bool {
        self.reuse.load(Relaxed)
    }

    pub fn set_reuse(&self, reuse: bool) {
        self.reuse.store(reuse, Relaxed);
    }

    pub fn http(&self) -> &reqwest::Client {
        if self.reuses() { &self.reusing } else { &self.closing }
    }

    /// Returns standard input and output, read as the SDK reads a child's. Each line that comes in counts as an
    /// event, so the caller takes back those that were single replies.
    pub fn pipes(&'static self) -> std::io::Result<(impl AsyncRead + Unpin, impl AsyncWrite + Unpin)> {
        use std::os::fd::AsFd;

        let tally = |lines: &'static AtomicI64, bodies: &'static AtomicI64| {
            move |bytes: &[u8]| {
                let ends = bytes.iter().filter(|&&byte| byte == b'\n').count();
                lines.fetch_add(ends as i64, Relaxed);
                bodies.fetch_add((bytes.len() - ends) as i64, Relaxed);
            }
        };
        let input = pipe::Receiver::from_owned_fd(std::io::stdin().as_fd().try_clone_to_owned()?)?;
        let output = pipe::Sender::from_owned_fd(std::io::stdout().as_fd().try_clone_to_owned()?)?;
        Ok((
            InspectReader::new(input, tally(&self.counts.events, &self.counts.response_body_bytes)),
            InspectWriter::new(output, tally(&self.counts.round_trips, &self.counts.request_body_bytes)),
        ))
    }
}
