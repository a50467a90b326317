//! gRPC calls, straight on an HTTP/2 connection. A general client's layers of balancing, buffering
//! and retrying cost more than all else that the host does for a call.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::RecvStream;
use h2::client::SendRequest;
use http::header::{CONTENT_TYPE, TE};
use http::uri::{Authority, PathAndQuery, Scheme};
use http::{HeaderMap, HeaderValue, Uri};
use prost::Message;
use tokio::io::{AsyncRead, AsyncWrite};
use tonic::{Code, Status};

/// A flag for compression, which we never offer, and the message's length.
const PREFIX_BYTES: usize = 5;
/// How much a provider may send ahead. The largest schemas are some tens of megabytes.
const WINDOW_BYTES: u32 = 16 << 20;

#[derive(Clone)]
pub(crate) struct Connection(SendRequest<Bytes>);

/// The messages that answer one call.
pub(crate) struct Replies {
    headers: HeaderMap,
    body: RecvStream,
    unread: BytesMut,
}

impl Connection {
    pub(crate) async fn over(
        socket: impl AsyncRead + AsyncWrite + Send + Unpin + 'static,
    ) -> Result<Self, h2::Error> {
        let (sender, traffic) = h2::client::Builder::new()
            .enable_push(false)
            .initial_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .handshake(socket)
            .await?;
        // Its failure reaches each open call.
        tokio::spawn(traffic);
        Ok(Connection(sender))
    }

    /// A status has a source only if the connection failed.
    pub(crate) async fn call<A: Message + Default>(
        &self,
        path: &'static str,
        request: &impl Message,
    ) -> Result<A, Status> {
        let mut replies = self.stream(path, request).await?;
        let reply = replies.next().await?.ok_or_else(|| Status::internal("it sent no reply"))?;
        match replies.next_encoded().await? {
            None => Ok(reply),
            Some(_) => Err(Status::internal("it sent two replies")),
        }
    }

    pub(crate) async fn stream(
        &self,
        path: &'static str,
        request: &impl Message,
    ) -> Result<Replies, Status> {
        let (head, body) = (head(path)?, framed(request)?);
        let mut sender = self.0.clone().ready().await.map_err(broken)?;
        let (response, mut outgoing) = sender.send_request(head, false).map_err(broken)?;
        outgoing.send_data(body, true).map_err(broken)?;
        let (head, body) = response.await.map_err(broken)?.into_parts();
        Ok(Replies { headers: head.headers, body, unread: BytesMut::new() })
    }
}

impl Replies {
    /// `None` once the call has ended well.
    pub(crate) async fn next<A: Message + Default>(&mut self) -> Result<Option<A>, Status> {
        let decoded = self.next_encoded().await?.map(A::decode).transpose();
        decoded.map_err(|error| Status::internal(error.to_string()))
    }

    async fn next_encoded(&mut self) -> Result<Option<Bytes>, Status> {
        loop {
            if let Some(message) = take_message(&mut self.unread)? {
                return Ok(Some(message));
            }
            let Some(chunk) = self.body.data().await else { break };
            let chunk = chunk.map_err(broken)?;
            self.body.flow_control().release_capacity(chunk.len()).map_err(broken)?;
            self.unread.extend_from_slice(&chunk);
        }
        // A call that fails at once has its status among the headers.
        let trailers = self.body.trailers().await.map_err(broken)?;
        match Status::from_header_map(trailers.as_ref().unwrap_or(&self.headers)) {
            Some(status) if status.code() != Code::Ok => Err(status),
            Some(_) if self.unread.is_empty() => Ok(None),
            _ => Err(Status::internal("its reply was cut short")),
        }
    }
}

fn head(path: &'static str) -> Result<http::Request<()>, Status> {
    let uri = Uri::builder()
        .scheme(Scheme::HTTP)
        .authority(Authority::from_static("localhost"))
        .path_and_query(PathAndQuery::from_static(path));
    let head = uri.build().and_then(|uri| {
        http::Request::post(uri)
            .header(CONTENT_TYPE, HeaderValue::from_static("application/grpc"))
            .header(TE, HeaderValue::from_static("trailers"))
            .body(())
    });
    head.map_err(|error| Status::internal(error.to_string()))
}

fn framed(message: &impl Message) -> Result<Bytes, Status> {
    let too_large = || Status::resource_exhausted("a request may have at most 4 GiB");
    let length = message.encoded_len();
    let declared = u32::try_from(length).map_err(|_| too_large())?;
    let mut frame = Vec::with_capacity(PREFIX_BYTES + length);
    frame.put_u8(0);
    frame.put_u32(declared);
    message.encode(&mut frame).map_err(|_| too_large())?;
    Ok(frame.into())
}

/// `None` until a whole message has arrived.
fn take_message(unread: &mut BytesMut) -> Result<Option<Bytes>, Status> {
    let Some(&[compressed, a, b, c, d]) = unread.first_chunk() else { return Ok(None) };
    if compressed != 0 {
        return Err(Status::internal("it compressed its reply, which was not asked for"));
    }
    let length = u32::from_be_bytes([a, b, c, d]) as usize;
    if unread.len() - PREFIX_BYTES < length {
        return Ok(None);
    }
    unread.advance(PREFIX_BYTES);
    Ok(Some(unread.split_to(length).freeze()))
}

fn broken(error: h2::Error) -> Status {
    let mut status = Status::unavailable(error.to_string());
    status.set_source(std::sync::Arc::new(error));
    status
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_come_out_whole_wherever_the_bytes_were_split() {
        let sent = ["first", "", "third"].map(str::to_owned);
        let bytes: Vec<u8> = sent.iter().flat_map(|text| framed(text).unwrap()).collect();
        for size in 1..=bytes.len() {
            let (mut unread, mut received) = (BytesMut::new(), Vec::new());
            for chunk in bytes.chunks(size) {
                unread.extend_from_slice(chunk);
                while let Some(message) = take_message(&mut unread).unwrap() {
                    received.push(String::decode(message).unwrap());
                }
            }
            assert_eq!(received, sent);
        }
    }

    #[test]
    fn a_compressed_reply_is_refused() {
        let error = take_message(&mut BytesMut::from(&[1, 0, 0, 0, 0][..])).unwrap_err();
        assert!(error.message().contains("compressed"));
    }

    #[test]
    fn fuzzed_frames_are_taken_whole_or_left() {
        plumb_fuzz::bytes(3000, &[framed(&"first".to_owned()).unwrap()], |bytes| {
            let mut unread = BytesMut::from(bytes);
            let taken = take_message(&mut unread).ok().flatten();
            let length = taken.as_ref().map_or(0, |message| PREFIX_BYTES + message.len());
            assert_eq!(unread, bytes[length..]);
            taken.is_some()
        });
    }
}
