//! Families drawn at random. The number is the seed, and the systems grow with it.

use fastrand::Rng;

use crate::model::{Family, Peer, STABLE, UNSTABLE, each, mirror};

#[rustfmt::skip]
pub const ALL: &[Family] = &[
    Family { name: "script", sizes: 1..=20, build: script, answer: STABLE,
        why: "peers act out one random message chart. No peer has a cycle: bounded." },
    Family { name: "batch", sizes: 1..=20, build: batch, answer: STABLE,
        why: "workers answer each job of a finite batch with a burst. There are finitely many sends: bounded." },
    Family { name: "duet", sizes: 1..=20, build: duet, answer: STABLE,
        why: "two peers repeat one dialogue. One listens while the other talks, so no send need wait." },
    Family { name: "exchange", sizes: 1..=20, build: exchange, answer: STABLE,
        why: "two peers send ahead, but neither ends a round without all the other's messages: bounded." },
    Family { name: "phases", sizes: 1..=20, build: phases, answer: STABLE,
        why: "a client goes through loops of requests, each of which it sees answered: bounded." },
    Family { name: "session", sizes: 1..=25, build: session, answer: STABLE,
        why: "a deterministic peer and its mirror image. In each state only one of them talks, so no \
              send need wait." },
    Family { name: "runaway", sizes: 1..=20, build: runaway, answer: UNSTABLE,
        why: "after a dialogue one peer sends at will, and the other answers every so many messages. \
              The size limits how many can come in a row." },
    Family { name: "random", sizes: 1..=30, build: random, answer: None,
        why: "random graphs. Their answers are not known beforehand." },
];

fn rng(family: u64, seed: u32) -> Rng {
    Rng::with_seed(family << 32 | u64::from(seed))
}

/// One side of a dialogue over the messages `{prefix}0` to `{prefix}5`: it sends the even ones.
fn dialogue(rng: &mut Rng, prefix: &str, length: u32) -> String {
    let step = |m| format!("{prefix}{m}{} ", if m % 2 == 0 { '!' } else { '?' });
    (0..length).map(|_| step(rng.u32(..6))).collect()
}

fn script(seed: u32) -> Vec<Peer> {
    let (mut rng, count) = (rng(1, seed), 2 + seed / 4);
    let mut parts = vec![String::new(); count as usize];
    for message in 0..4 + 3 * seed {
        let sender = rng.u32(..count);
        let receiver = (sender + rng.u32(1..count)) % count;
        parts[sender as usize] += &format!("m{message}! ");
        parts[receiver as usize] += &format!("m{message}? ");
    }
    let peer = |(i, part)| Peer::new(format!("actor{i}"), 2).with(0, &format!("{part} i"), 1);
    parts.iter().enumerate().map(peer).collect()
}

fn batch(seed: u32) -> Vec<Peer> {
    let (mut rng, workers) = (rng(2, seed), 1 + seed / 8 + seed % 2 * (seed / 5));
    let jobs: Vec<u32> =
        (0..workers).chain((0..1 + seed / 2).map(|_| rng.u32(..workers))).collect();
    let bursts: Vec<_> = (0..workers).map(|_| rng.u32(1..4) as usize).collect();
    let results = jobs.iter().map(|&i| format!("part{i}? ").repeat(bursts[i as usize]));
    let steps = each(jobs.iter().copied(), "job#!") + &results.collect::<String>();
    let worker = |(i, &burst)| {
        Peer::cycle(
            format!("worker{i}"),
            &(format!("job{i}? ") + &format!("part{i}! ").repeat(burst)),
        )
    };
    let owner = Peer::new("owner", 2).with(0, &steps, 1);
    bursts.iter().enumerate().map(worker).chain([owner]).collect()
}

fn duet(seed: u32) -> Vec<Peer> {
    let first = Peer::cycle("first", &dialogue(&mut rng(3, seed), "m", 2 * seed));
    vec![first.mirror("second"), first]
}

fn exchange(seed: u32) -> Vec<Peer> {
    let mut rng = rng(4, seed);
    let round = dialogue(&mut rng, "m", seed) + "m0! m1?";
    let mut hasten = |steps: &str| {
        let mut steps: Vec<_> = steps.split_whitespace().collect();
        for _ in 0..steps.len() * steps.len() {
            let at = rng.u32(1..steps.len() as u32) as usize;
            if steps[at - 1].ends_with('?') && steps[at].ends_with('!') {
                steps.swap(at - 1, at);
            }
        }
        steps.join(" ")
    };
    vec![Peer::cycle("left", &hasten(&round)), Peer::cycle("right", &hasten(&mirror(&round)))]
}

fn phases(seed: u32) -> Vec<Peer> {
    let mut rng = rng(5, seed);
    let (mut client, mut state) = (Peer::new("client", 1), 0);
    for phase in 0..1 + seed / 3 {
        let mut times = |step: String| step.repeat(rng.u32(1..4) as usize);
        let round = times(format!("ask{phase}! ")) + &times(format!("row{phase}? "));
        client.path(state, &round, state);
        state = client.extend(state, &format!("next{phase}! {}", dialogue(&mut rng, "m", 2)));
    }
    vec![client.mirror("server"), client]
}

fn session(seed: u32) -> Vec<Peer> {
    let (mut rng, states) = (rng(6, seed), 2 + seed);
    let mut client = Peer::new("client", states);
    for state in 0..states {
        let direction = if rng.u32(..2) == 0 { '!' } else { '?' };
        for choice in 0..rng.u32(1..4) {
            let target = if choice == 0 { (state + 1) % states } else { rng.u32(..states) };
            client.path(state, &format!("m{state}_{choice}{direction}"), target);
        }
    }
    vec![client.mirror("server"), client]
}

fn runaway(seed: u32) -> Vec<Peer> {
    let mut rng = rng(7, seed);
    let opening = dialogue(&mut rng, "m", 2 * seed);
    let answer = "data? ".repeat(rng.u32(1..5) as usize) + "ack!";
    vec![
        Peer::new("sender", 2).with(0, &opening, 1).with(1, "data!", 1).with(1, "ack?", 1),
        Peer::new("receiver", 2).with(0, &mirror(&opening), 1).with(1, &answer, 1),
    ]
}

/// `m1_2` goes from peer 1 to peer 2.
fn random(seed: u32) -> Vec<Peer> {
    let (mut rng, count, states) = (rng(8, seed), 2 + seed % 3, 3 + seed / 6);
    let mut peer = |own| {
        let mut peer = Peer::new(format!("peer{own}"), states);
        let others: Vec<_> = (0..count).filter(|&other| other != own).collect();
        for state in 0..states {
            let target = (state + 1) % states;
            if state % 2 == own % 2 {
                let other = others[rng.u32(..count - 1) as usize];
                peer.path(state, &format!("m{own}_{other}!"), target);
                continue;
            }
            for other in &others {
                let target = if rng.u32(..3) == 0 { rng.u32(..states) } else { target };
                peer.path(state, &format!("m{other}_{own}?"), target);
            }
        }
        peer
    };
    (0..count).map(&mut peer).collect()
}
