//! The encoding of messages. Both ends come from one build, so it carries no version or names.

use std::io::{self, Read, Write};
use std::time::Duration;

/// No message is longer; a larger length means that something else is writing to the stream.
const MAX_FRAME: u64 = 1 << 34;

/// A value that can be sent to or from the supervisor.
pub trait Wire: Sized {
    fn put(&self, out: &mut Vec<u8>);
    /// Takes one value off the front of `input`; `None` if there is no whole one.
    fn take(input: &mut &[u8]) -> Option<Self>;
}

/// A message with its length in front.
pub fn frame(message: &impl Wire) -> Vec<u8> {
    let mut out = vec![0; 8];
    message.put(&mut out);
    let length = out.len() as u64 - 8;
    out[..8].copy_from_slice(&length.to_le_bytes());
    out
}

/// Whether `bytes` begin with all of a message.
#[allow(dead_code, reason = "the program reads with `receive` alone")]
pub fn is_whole(bytes: &[u8]) -> bool {
    bytes.split_first_chunk().is_some_and(|(length, body)| {
        let length = u64::from_le_bytes(*length);
        body.len() as u64 >= length || length > MAX_FRAME
    })
}

pub fn send(to: &mut impl Write, message: &impl Wire) -> io::Result<()> {
    to.write_all(&frame(message))?;
    to.flush()
}

pub fn receive<T: Wire>(from: &mut impl Read) -> io::Result<T> {
    let garbled = || io::Error::new(io::ErrorKind::InvalidData, "a message is garbled");
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_FRAME {
        return Err(garbled());
    }
    let mut body = Vec::with_capacity(length.min(1 << 20) as usize);
    if from.take(length).read_to_end(&mut body)? as u64 != length {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    let mut rest = &body[..];
    T::take(&mut rest).filter(|_| rest.is_empty()).ok_or_else(garbled)
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl Wire for $type {
            fn put(&self, out: &mut Vec<u8>) {
                out.extend(self.to_le_bytes());
            }
            fn take(input: &mut &[u8]) -> Option<Self> {
                Some(Self::from_le_bytes(input.split_off(..size_of::<Self>())?.try_into().ok()?))
            }
        }
    )*};
}
numbers!(i32, u32, u64);

impl Wire for bool {
    fn put(&self, out: &mut Vec<u8>) {
        out.push((*self).into());
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        Some(*input.split_off_first()? != 0)
    }
}

impl Wire for Duration {
    fn put(&self, out: &mut Vec<u8>) {
        u64::try_from(self.as_nanos()).unwrap_or(u64::MAX).put(out);
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        u64::take(input).map(Duration::from_nanos)
    }
}

fn put_bytes(bytes: &[u8], out: &mut Vec<u8>) {
    (bytes.len() as u64).put(out);
    out.extend_from_slice(bytes);
}

impl Wire for Vec<u8> {
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self, out);
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        let length = usize::try_from(u64::take(input)?).ok()?;
        input.split_off(..length).map(<[u8]>::to_vec)
    }
}

impl Wire for String {
    fn put(&self, out: &mut Vec<u8>) {
        put_bytes(self.as_bytes(), out);
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        String::from_utf8(Wire::take(input)?).ok()
    }
}

impl<T: Wire> Wire for Vec<T> {
    fn put(&self, out: &mut Vec<u8>) {
        (self.len() as u64).put(out);
        self.iter().for_each(|item| item.put(out));
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        (0..u64::take(input)?).map(|_| T::take(input)).collect()
    }
}

impl<T: Wire> Wire for Option<T> {
    fn put(&self, out: &mut Vec<u8>) {
        self.is_some().put(out);
        self.iter().for_each(|item| item.put(out));
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        if bool::take(input)? { T::take(input).map(Some) } else { Some(None) }
    }
}

impl<A: Wire, B: Wire> Wire for (A, B) {
    fn put(&self, out: &mut Vec<u8>) {
        self.0.put(out);
        self.1.put(out);
    }
    fn take(input: &mut &[u8]) -> Option<Self> {
        Some((A::take(input)?, B::take(input)?))
    }
}

/// Declares a struct, sent field by field.
macro_rules! record {
    ($(#[$meta:meta])* pub struct $name:ident {
        $($(#[$doc:meta])* pub $field:ident: $type:ty,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub struct $name { $($(#[$doc])* pub $field: $type,)* }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                $(self.$field.put(out);)*
            }
            fn take(input: &mut &[u8]) -> Option<Self> {
                Some($name { $($field: Wire::take(input)?,)* })
            }
        }
    };
}

/// Declares an enum, sent as its variant's name and then the value, if it has one.
macro_rules! choice {
    ($(#[$meta:meta])* pub enum $name:ident {
        $($(#[$doc:meta])* $variant:ident $(($value:ident: $type:ty))?,)*
    }) => {
        $(#[$meta])*
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum $name { $($(#[$doc])* $variant $(($type))?,)* }

        impl Wire for $name {
            fn put(&self, out: &mut Vec<u8>) {
                match self {$($name::$variant $(($value))? => {
                    stringify!($variant).to_owned().put(out);
                    $($value.put(out);)?
                })*}
            }
            fn take(input: &mut &[u8]) -> Option<Self> {
                match String::take(input)?.as_str() {
                    $(stringify!($variant) => Some($name::$variant $((<$type as Wire>::take(input)?))?),)*
                    _ => None,
                }
            }
        }
    };
}

pub(crate) use {choice, record};
