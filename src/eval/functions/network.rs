//! Functions on address ranges.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use bigdecimal::ToPrimitive;

use super::{Call, Outcome, invalid, string_list};
use crate::eval::value::{Data, NoValue};

#[derive(Clone, Copy)]
struct Network {
    first: u128,
    prefix: u32,
    /// 32 or 128.
    bits: u32,
}

/// The lowest `bits` bits.
fn ones(bits: u32) -> u128 {
    u128::MAX.checked_shr(128 - bits).unwrap_or(0)
}

impl Network {
    fn parse(text: &str) -> Result<Self, NoValue> {
        let read = || {
            let (address, prefix) = text.split_once('/')?;
            // Terraform still takes `010` for ten, which Rust refuses.
            let octets: Option<Vec<u8>> = address.split('.').map(|octet| octet.parse().ok()).collect();
            let (address, bits) = match octets.and_then(|octets| <[u8; 4]>::try_from(octets).ok()) {
                Some(octets) => (u32::from_be_bytes(octets).into(), 32),
                None => (address.parse::<Ipv6Addr>().ok()?.to_bits(), 128),
            };
            let prefix = prefix.parse().ok().filter(|prefix| *prefix <= bits)?;
            Some(Self { first: address & !ones(bits - prefix), prefix, bits })
        };
        read().ok_or_else(|| NoValue::error("the string is not in CIDR notation"))
    }

    fn last(self) -> u128 {
        self.first | ones(self.bits - self.prefix)
    }

    fn address(self, number: u128) -> IpAddr {
        if self.bits == 32 {
            Ipv4Addr::from_bits(number as u32).into()
        } else {
            Ipv6Addr::from_bits(number).into()
        }
    }

    fn longer_by(self, added: i64) -> Result<Self, NoValue> {
        let prefix = u32::try_from(added)
            .ok()
            .and_then(|added| added.checked_add(self.prefix))
            .filter(|it| *it <= self.bits);
        prefix.map_or_else(|| invalid("the prefix would be too long"), |prefix| Ok(Self { prefix, ..self }))
    }
}

impl fmt::Display for Network {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}/{}", self.address(self.first), self.prefix)
    }
}

pub fn cidrhost(call: &Call) -> Outcome {
    let (network, number) = (Network::parse(call.text(0))?, call.number(1)?.integer()?);
    let host = match number.to_u128() {
        Some(number) => network.first.checked_add(number),
        None => (-number - 1_u8).to_u128().and_then(|back| network.last().checked_sub(back)),
    };
    match host.filter(|host| (network.first..=network.last()).contains(host)) {
        Some(host) => Ok(Data::string(network.address(host).to_string())),
        None => invalid("the range has no such host"),
    }
}

pub fn cidrnetmask(call: &Call) -> Outcome {
    let network = Network::parse(call.text(0))?;
    if network.bits == 32 {
        Ok(Data::string(network.address(!ones(32 - network.prefix)).to_string()))
    } else {
        invalid("IPv6 has no netmask")
    }
}

pub fn cidrsubnet(call: &Call) -> Outcome {
    let network = Network::parse(call.text(0))?;
    let subnet = network.longer_by(call.integer(1)?)?;
    let Some(number) =
        call.number(2)?.integer()?.to_u128().filter(|number| *number <= ones(subnet.prefix - network.prefix))
    else {
        return invalid("the range has no such subnet");
    };
    let first = network.first | number.checked_shl(subnet.bits - subnet.prefix).unwrap_or(0);
    Ok(Data::string(Network { first, ..subnet }.to_string()))
}

pub fn cidrsubnets(call: &Call) -> Outcome {
    let network = Network::parse(call.text(0))?;
    let (mut free, mut subnets) = (Some(network.first), Vec::new());
    for position in 1..call.arguments.len() {
        let subnet = network.longer_by(call.integer(position)?)?;
        let hosts = ones(subnet.bits - subnet.prefix);
        let aligned = free
            .and_then(|free| free.checked_add(hosts))
            .map(|end| Network { first: end & !hosts, ..subnet });
        let Some(subnet) = aligned.filter(|it| it.prefix > network.prefix && it.last() <= network.last())
        else {
            return invalid("the range has no room for the subnets");
        };
        free = subnet.last().checked_add(1);
        subnets.push(subnet.to_string());
    }
    Ok(string_list(subnets))
}

pub fn cidrcontains(call: &Call) -> Outcome {
    let (outer, text) = (Network::parse(call.text(0))?, call.text(1));
    let inner = Network::parse(text).or_else(|_| Network::parse(&format!("{text}/{}", outer.bits)))?;
    if inner.bits != outer.bits {
        return invalid("the addresses are of different families");
    }
    Ok(Data::Bool(outer.first <= inner.first && inner.last() <= outer.last()))
}
