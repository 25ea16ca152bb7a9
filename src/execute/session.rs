//! The conversation with one supervisor, wherever it runs.

use std::os::unix::net::UnixStream;
use std::pin::Pin;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, StreamExt};
use planalyze_supervisor::{self as supervisor, Ready, Reply, Report, Request, Setup, Wire};
use tokio::io::{AsyncReadExt, AsyncWrite, AsyncWriteExt};

use super::Error;

/// How long a supervisor may stay silent beyond the time that a run is allowed.
const PATIENCE: Duration = Duration::from_secs(180);

pub struct Session {
    input: Pin<Box<dyn AsyncWrite + Send>>,
    output: BoxStream<'static, Result<Vec<u8>, String>>,
}

impl Session {
    pub fn new(
        input: Pin<Box<dyn AsyncWrite + Send>>,
        output: BoxStream<'static, Result<Vec<u8>, String>>,
    ) -> Session {
        Session { input, output }
    }

    /// For a supervisor that we start ourselves, with the returned socket as its stdin and stdout.
    pub fn over_socket() -> std::io::Result<(Session, UnixStream)> {
        let (ours, theirs) = UnixStream::pair()?;
        ours.set_nonblocking(true)?;
        let (output, input) = tokio::net::UnixStream::from_std(ours)?.into_split();
        let output = stream::unfold(output, |mut output| async {
            let mut chunk = Vec::with_capacity(1 << 16);
            let read = output.read_buf(&mut chunk).await;
            read.is_ok_and(|count| count > 0).then_some((Ok(chunk), output))
        });
        Ok((Session::new(Box::pin(input), output.fuse().boxed()), theirs))
    }

    async fn exchange(&mut self, message: Vec<u8>) -> Result<Reply, String> {
        // If the supervisor has gone, what it said last explains more than a broken pipe does.
        if self.input.write_all(&message).await.is_ok() {
            let _ = self.input.flush().await;
        }
        let mut received = Vec::new();
        while !supervisor::is_whole(&received) {
            received.extend(self.output.next().await.ok_or("the connection closed")??);
        }
        supervisor::receive(&mut &received[..]).map_err(|error| error.to_string())
    }

    async fn ask(&mut self, message: &(impl Wire + Sync), time: Duration) -> Result<Reply, Error> {
        let exchange = self.exchange(supervisor::frame(message));
        match tokio::time::timeout(time.saturating_add(PATIENCE), exchange).await {
            Ok(Ok(Reply::Failed(reason))) => Err(Error::Supervisor(reason)),
            Ok(reply) => reply.map_err(Error::Lost),
            Err(_) => Err(Error::Lost("it does not answer".into())),
        }
    }

    pub async fn set_up(&mut self, setup: &Setup) -> Result<Ready, Error> {
        match self.ask(setup, Duration::ZERO).await? {
            Reply::Ready(ready) => Ok(ready),
            _ => Err(Error::Lost("it answered out of turn".into())),
        }
    }

    pub async fn run(&mut self, request: &Request) -> Result<Report, Error> {
        match self.ask(request, request.limits.wall).await? {
            Reply::Done(report) => Ok(report),
            _ => Err(Error::Lost("it answered out of turn".into())),
        }
    }

    /// Tells the supervisor to end, and waits until it has killed and removed everything.
    pub async fn end(mut self) {
        let _ = self.input.shutdown().await;
        while let Some(Ok(_)) = self.output.next().await {}
    }
}
