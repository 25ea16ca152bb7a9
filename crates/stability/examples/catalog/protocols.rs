//! Models of well-known protocols. The number is how many peers or messages take part.

use crate::model::{Family, Peer, STABLE, UNSTABLE, each};

#[rustfmt::skip]
pub const ALL: &[Family] = &[
    Family { name: "rpc", sizes: 1..=12, build: rpc, answer: STABLE,
        why: "clients call one server. Each awaits its reply, so the mailboxes are bounded." },
    Family { name: "commit", sizes: 1..=8, build: commit, answer: STABLE,
        why: "rounds of voting and deciding. A round ends only when all is acknowledged: bounded." },
    Family { name: "philosophers", sizes: 2..=9, build: philosophers, answer: STABLE,
        why: "forks are peers. A diner has at most a release and a request pending at each: bounded." },
    Family { name: "election", sizes: 2..=9, build: election, answer: STABLE,
        why: "a ring elects its highest number. Each number travels round at most once: bounded." },
    Family { name: "credit", sizes: 1..=12, build: credit, answer: STABLE,
        why: "flow control. The sender counts what is unacknowledged, up to its window: bounded." },
    Family { name: "scatter", sizes: 1..=10, build: scatter, answer: STABLE,
        why: "a master hands out jobs and collects every result before it goes on: bounded." },
    Family { name: "handshake", sizes: 1..=10, build: handshake, answer: STABLE,
        why: "a key exchange with a chain of certificates. No peer has a cycle: bounded." },
    Family { name: "stages", sizes: 1..=10, build: stages, answer: STABLE,
        why: "a pipeline in which each stage awaits the next one's acknowledgement: bounded." },
    Family { name: "syslog", sizes: 1..=10, build: syslog, answer: STABLE,
        why: "sources log at will to a sink that takes anything and sends nothing, so no send need wait." },
    Family { name: "upload", sizes: 1..=8, build: upload, answer: STABLE,
        why: "clients stream files to a store, one at a time. The store only listens meanwhile, and \
              each other client has at most one request pending." },
    Family { name: "chat", sizes: 2..=5, build: chat, answer: STABLE,
        why: "each peer of a ring can always send and always receive, so every size allows every sequence." },
    Family { name: "heartbeat", sizes: 1..=10, build: heartbeat, answer: UNSTABLE,
        why: "nodes beat at will and a monitor answers each beat. Size k allows k + 1 beats in a row." },
    Family { name: "retry", sizes: 1..=10, build: retry, answer: UNSTABLE,
        why: "clients repeat a call at will and the server answers each copy. Size k allows k + 1 in a row." },
    Family { name: "firehose", sizes: 1..=10, build: firehose, answer: UNSTABLE,
        why: "a pipeline with no acknowledgements. Size k lets the source get k + 1 items ahead." },
    Family { name: "storm", sizes: 2..=11, build: storm, answer: UNSTABLE,
        why: "one switch of a ring forwards each frame twice. The frames in flight, which the trace \
              shows, grow until every size is too small." },
];

/// A server that is in state 0 between requests, with one peer for each client.
fn star(clients: u32, serve: &str, client: impl Fn(u32) -> Peer) -> Vec<Peer> {
    let server = (0..clients).fold(Peer::new("server", 1), |s, i| s.with(0, &each([i], serve), 0));
    (0..clients).map(client).chain([server]).collect()
}

fn rpc(clients: u32) -> Vec<Peer> {
    let client = |i| {
        Peer::new(format!("client{i}"), 2)
            .with(0, &format!("call{i}!"), 1)
            .with(1, &format!("ok{i}?"), 0)
            .with(1, &format!("err{i}?"), 0)
    };
    let mut server = Peer::new("server", clients + 1);
    for i in 0..clients {
        server.path(0, &format!("call{i}?"), i + 1);
        server.path(i + 1, &format!("ok{i}!"), 0);
        server.path(i + 1, &format!("err{i}!"), 0);
    }
    (0..clients).map(client).chain([server]).collect()
}

/// Takes one `step` from each of `count` peers in any order, from state `first` to `first + count`.
fn collect(peer: &mut Peer, first: u32, count: u32, step: &str) {
    for state in first..first + count {
        (0..count).for_each(|i| peer.path(state, &each([i], step), state + 1));
    }
}

fn commit(members: u32) -> Vec<Peer> {
    let (voted, acknowledging) = (1 + members, 2 + members);
    let mut leader = Peer::new("leader", 3 + 2 * members);
    leader.path(0, &each(0..members, "ask#!"), 1);
    collect(&mut leader, 1, members, "vote#?");
    leader.path(voted, &each(0..members, "do#!"), acknowledging);
    leader.path(voted, &each(0..members, "undo#!"), acknowledging);
    collect(&mut leader, acknowledging, members, "ack#?");
    leader.path(acknowledging + members, "i", 0);
    let member = |i| {
        Peer::new(format!("member{i}"), 3)
            .with(0, &format!("ask{i}? vote{i}!"), 1)
            .with(1, &format!("do{i}?"), 2)
            .with(1, &format!("undo{i}?"), 2)
            .with(2, &format!("ack{i}!"), 0)
    };
    (0..members).map(member).chain([leader]).collect()
}

/// Fork `i` is the left one (`l`) of diner `i` and the right one (`r`) of the diner before.
fn philosophers(diners: u32) -> Vec<Peer> {
    let diner = |i| {
        let j = (i + 1) % diners;
        let steps = format!("getl{i}! hasl{i}? getr{j}! hasr{j}? putl{i}! putr{j}!");
        Peer::cycle(format!("diner{i}"), &steps)
    };
    let fork = |i| {
        let mut fork = Peer::new(format!("fork{i}"), 5);
        for (own, other, held, granting, next) in [("l", "r", 1, 3, 4), ("r", "l", 2, 4, 3)] {
            fork.path(0, &format!("get{own}{i}?"), granting);
            fork.path(granting, &format!("has{own}{i}!"), held);
            fork.path(held, &format!("put{own}{i}?"), 0);
            fork.path(held, &format!("get{other}{i}? put{own}{i}?"), next);
        }
        fork
    };
    (0..diners).map(diner).chain((0..diners).map(fork)).collect()
}

/// `c3_1` is candidate 3 on its way to node 1. Numbers fall along the ring, the worst case.
fn election(nodes: u32) -> Vec<Peer> {
    let node = |i| {
        let next = (i + nodes - 1) % nodes;
        let mut node = Peer::new(format!("node{i}"), 3).with(0, &format!("c{i}_{next}!"), 1);
        (i + 1..nodes).for_each(|c| node.path(1, &format!("c{c}_{i}? c{c}_{next}!"), 1));
        if i < nodes - 1 {
            return node.with(1, &format!("won{i}? won{next}!"), 2);
        }
        (0..i).for_each(|c| node.path(1, &format!("c{c}_{i}?"), 1));
        node.with(1, &format!("c{i}_{i}? won{next}! won{i}?"), 2)
    };
    (0..nodes).map(node).collect()
}

fn credit(window: u32) -> Vec<Peer> {
    let mut sender = Peer::new("sender", window + 1);
    for open in 0..window {
        sender.path(open, "data!", open + 1);
        sender.path(open + 1, "credit?", open);
    }
    vec![sender, Peer::cycle("receiver", "data? i credit!")]
}

fn scatter(workers: u32) -> Vec<Peer> {
    let mut master = Peer::new("master", 2 + workers);
    master.path(0, &each(0..workers, "job#!"), 1);
    collect(&mut master, 1, workers, "sum#?");
    master.path(1 + workers, "report! more?", 0);
    let worker = |i| Peer::cycle(format!("worker{i}"), &format!("job{i}? i sum{i}!"));
    (0..workers).map(worker).chain([master, Peer::cycle("user", "report? more!")]).collect()
}

fn handshake(chain: u32) -> Vec<Peer> {
    let client = Peer::new("client", 4)
        .with(0, &format!("hello! welcome? {} done?", each(0..chain, "cert#?")), 1)
        .with(1, &each(0..chain, "check#!"), 2)
        .with(2, "good? key! finished! finished2?", 3)
        .with(2, "revoked? alert!", 3);
    let server = Peer::new("server", 3)
        .with(0, &format!("hello? welcome! {} done!", each(0..chain, "cert#!")), 1)
        .with(1, "key? finished? finished2!", 2)
        .with(1, "alert?", 2);
    let authority = Peer::new("authority", 3)
        .with(0, &each(0..chain, "check#?"), 1)
        .with(1, "good!", 2)
        .with(1, "revoked!", 2);
    vec![client, server, authority]
}

fn pipeline(stages: u32, source: &str, stage: impl Fn(u32, u32) -> Peer, sink: &str) -> Vec<Peer> {
    let ends = [Peer::cycle("source", source), Peer::cycle("sink", &each([stages], sink))];
    (0..stages).map(|i| stage(i, i + 1)).chain(ends).collect()
}

fn stages(stages: u32) -> Vec<Peer> {
    // The next item may come before the acknowledgement of this one.
    let stage = |i, j| {
        Peer::new(format!("stage{i}"), 3)
            .with(0, &format!("item{i}?"), 1)
            .with(1, &format!("ack{i}! item{j}!"), 2)
            .with(2, &format!("ack{j}?"), 0)
            .with(2, &format!("item{i}? ack{j}?"), 1)
    };
    pipeline(stages, "item0! ack0?", stage, "item#? ack#!")
}

fn firehose(stages: u32) -> Vec<Peer> {
    let stage = |i, j| Peer::cycle(format!("stage{i}"), &format!("item{i}? item{j}!"));
    pipeline(stages, "item0!", stage, "item#?")
}

fn syslog(sources: u32) -> Vec<Peer> {
    let source = |i| Peer::cycle(format!("source{i}"), &format!("start{i}! stop{i}!"));
    let lines = each(0..sources, "start#? stop#?");
    let sink = lines.split_whitespace().fold(Peer::new("sink", 1), |s, line| s.with(0, line, 0));
    (0..sources).map(source).chain([sink]).collect()
}

/// A request that comes during another client's upload is dropped; that client waits forever.
fn upload(clients: u32) -> Vec<Peer> {
    let mut store = Peer::new("store", 1);
    for i in 0..clients {
        let open = store.extend(0, &format!("put{i}? go{i}!"));
        store.path(open, &format!("chunk{i}?"), open);
        store.path(open, &format!("end{i}? stored{i}!"), 0);
        (0..clients).filter(|&j| j != i).for_each(|j| store.path(open, &format!("put{j}?"), open));
    }
    let client = |i| {
        Peer::new(format!("client{i}"), 2)
            .with(0, &format!("put{i}! go{i}?"), 1)
            .with(1, &format!("chunk{i}!"), 1)
            .with(1, &format!("end{i}! stored{i}?"), 0)
    };
    (0..clients).map(client).chain([store]).collect()
}

fn chat(users: u32) -> Vec<Peer> {
    let user = |i| {
        let say = format!("say{}!", (i + 1) % users);
        Peer::cycle(format!("user{i}"), &say).with(0, &format!("say{i}?"), 0)
    };
    (0..users).map(user).collect()
}

fn heartbeat(nodes: u32) -> Vec<Peer> {
    star(nodes, "beat#? seen#!", |i| {
        Peer::cycle(format!("node{i}"), &format!("i beat{i}!")).with(0, &format!("seen{i}?"), 0)
    })
}

fn retry(clients: u32) -> Vec<Peer> {
    star(clients, "call#? i ok#!", |i| {
        Peer::new(format!("client{i}"), 2)
            .with(0, &format!("call{i}!"), 1)
            .with(1, &format!("i call{i}!"), 1)
            .with(1, &format!("ok{i}?"), 0)
            .with(0, &format!("ok{i}?"), 0)
    })
}

fn storm(switches: u32) -> Vec<Peer> {
    let first = Peer::new("switch0", 2).with(0, "frame1!", 1).with(1, "frame0? frame1! frame1!", 1);
    let other =
        |i| Peer::cycle(format!("switch{i}"), &format!("frame{i}? frame{}!", (i + 1) % switches));
    (1..switches).map(other).chain([first]).collect()
}
