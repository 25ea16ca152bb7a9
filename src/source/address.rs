//! Tells the kinds of address apart, as git does.

/// Whether git would take `address` for a path, and not for a URL or `host:path`.
pub fn is_path(address: &str) -> bool {
    address.split_once(':').is_none_or(|(before, _)| before.contains('/'))
}

/// Whether git reaches it by HTTP, SSH or its own protocol, and so reads no file of this computer.
pub fn is_on_network(address: &str) -> bool {
    let Some((before, after)) = address.split_once(':') else { return false };
    match after.starts_with("//") {
        true => ["https", "http", "ssh", "git"].contains(&before),
        // `name::address` starts a helper program.
        false => !is_path(address) && !after.starts_with(':') && !before.starts_with('-'),
    }
}

/// Whether it holds a password or a token, which the lab's readers would see.
pub fn has_password(address: &str) -> bool {
    url::Url::parse(address).is_ok_and(|url| url.password().is_some())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_known_protocols_count_as_the_network() {
        for address in ["https://example.org/a", "ssh://example.org/a", "git@example.org:a/b"] {
            assert!(is_on_network(address) && !is_path(address), "{address}");
        }
        for address in ["file:///a", "FILE:///a", "ext::sh -c x", "hg::https://a/b", "-oX:a"] {
            assert!(!is_on_network(address) && !is_path(address), "{address}");
        }
        for address in ["../a", "/a", "a", "./a:b", "a/https://b"] {
            assert!(!is_on_network(address) && is_path(address), "{address}");
        }
    }
}
