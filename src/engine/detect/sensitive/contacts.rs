//! Email addresses and phone numbers. A published one is nothing, a colleague's is masked
//! without alarm, and a private one is a finding.

use super::{Lead, digits::Number, listed};
use crate::{
    detect::{Code, Detection, codes},
    text::Span,
};

/// Names of a function rather than of a person.
const ROLES: &str = "support help helpdesk helpline hotline desk service services servicedesk info \
    contact hello sales billing accounts accounting finance payroll expenses invoices orders \
    returns refunds security abuse privacy legal compliance ethics hr people benefits jobs careers \
    recruiting press media marketing admin administrator office reception switchboard team it ops \
    oncall noreply reply postmaster webmaster hostmaster root git bugs bug feedback enquiries \
    inquiries care facilities travel training dev devel announce list lists users user name \
    example customerservice dpo soc phishing alerts procurement safety fax emergency";

const PRIVATE: &str = "personal private home";
const OUTSIDERS: &str = "customer client patient applicant candidate cardholder guest tenant dob";
const FREE_MAIL: &str = "gmail googlemail yahoo hotmail outlook live icloud aol proton protonmail \
    gmx yandex qq rediffmail";

pub fn find_emails(text: &str, found: &mut Vec<Detection>) {
    for (at, _) in text.match_indices('@') {
        let name =
            |c: &char| c.is_ascii_alphanumeric() || "._%+-".contains(*c) || ('À'..='ſ').contains(c);
        let length: usize =
            text[..at].chars().rev().take(64).take_while(name).map(char::len_utf8).sum();
        let local = text[at - length..at].trim_start_matches(['.', '-', '_']);
        let host = |b: &u8| b.is_ascii_alphanumeric() || b".-".contains(b);
        let length = text[at + 1..].bytes().take(255).take_while(host).count();
        let domain = text[at + 1..at + 1 + length].trim_end_matches(['.', '-']);
        let span = Span::new(at - local.len(), at + 1 + domain.len());
        let top = domain.rsplit_once('.').map_or("", |(_, top)| top);
        let named = top.len() >= 2 && top.bytes().all(|b| b.is_ascii_alphabetic());
        // "logo@2x.png" is a file, and "ssh://deploy@host.example" a login.
        let other = listed("png jpg svg gif webp service", top) || is_login(&text[..span.start]);
        if !local.is_empty() && named && !other {
            found.extend(
                email(local, domain, &Lead::of(text, span.start)).map(|code| code.at(span)),
            );
        }
    }
}

fn is_login(before: &str) -> bool {
    let near = &before[before.ceil_char_boundary(before.len().saturating_sub(80))..];
    near.rsplit_once("://").is_some_and(|(_, user)| !user.contains([' ', '\n', '/', '?']))
}

fn email(local: &str, domain: &str, lead: &Lead) -> Option<Code> {
    if local.to_lowercase().split(['.', '-', '_', '+']).any(|part| listed(ROLES, part)) {
        return None;
    }
    let free = listed(FREE_MAIL, &domain.split('.').next()?.to_lowercase());
    let private = is_private(lead, "email mail address") || (free && lead.has(10, OUTSIDERS));
    Some(if private { codes::PRIVATE_EMAIL } else { codes::EMAIL })
}

/// "Home phone:" or "her personal email is", but not "for personal leave, write to".
fn is_private(lead: &Lead, nouns: &str) -> bool {
    let mut pairs = lead.0.windows(2).take(4);
    lead.has(1, PRIVATE) || pairs.any(|pair| listed(nouns, &pair[0]) && listed(PRIVATE, &pair[1]))
}

pub fn phone(number: &Number, lead: &Lead) -> Option<Code> {
    const NOUNS: &str = "phone telephone tel mobile cell cellphone whatsapp";
    let Number { written, digits, groups } = number;
    let international = written.starts_with('+') && (9..=15).contains(&digits.len());
    let decimal = groups.len() == 2 && written.contains('.');
    let american =
        matches!(groups[..], [3, 3, 4] | [1, 3, 3, 4]) && written.contains(['-', '.', ')']);
    let date =
        matches!(groups[..], [4, 2, 2, ..] | [1 | 2, 1 | 2, 4, ..] | [4, 4]) && digits[0] != 0;
    let labelled = (lead.has(3, NOUNS) || lead.has(3, "call dial")) && digits.len() <= 12 && !date;
    if decimal || !(international || american || labelled) {
        return None;
    }
    if is_private(lead, NOUNS) || is_private(lead, "number line") {
        return Some(codes::PRIVATE_PHONE);
    }
    let national = digits.strip_prefix(&[1]).or(digits.strip_prefix(&[0])).unwrap_or(digits);
    let toll_free = matches!(national, [8, a, b, ..] if a == b && !matches!(a, 1 | 2 | 9));
    let published =
        toll_free || (lead.has(6, ROLES) && !lead.has(3, "mobile cell contact name it"));
    (!published).then_some(codes::PHONE)
}
