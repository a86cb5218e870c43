//! NATS with an operator, where a node logs in with a `.creds` file.

use std::fs;

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use nkeys::KeyPair;
use serde_json::{Value as Json, json};

use super::site::Site;

fn jwt(issuer: &KeyPair, subject: &KeyPair, nats: Json) -> String {
    let header = json!({ "typ": "JWT", "alg": "ed25519-nkey" });
    let claims = json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "nats": nats });
    let signed = [header, claims].map(|it| URL_SAFE_NO_PAD.encode(it.to_string())).join(".");
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

/// JetStream wants a system account, which may store nothing.
fn settings_with(account: &KeyPair) -> String {
    let (operator, system) = (KeyPair::new_operator(), KeyPair::new_account());
    let entry = |account: &KeyPair, storage: i8| {
        let limits =
            json!({ "conn": -1, "subs": -1, "data": -1, "payload": -1, "disk_storage": storage });
        let nats = json!({ "type": "account", "version": 2, "limits": limits });
        format!("{}: {:?}", account.public_key(), jwt(&operator, account, nats))
    };
    format!(
        "operator: {:?}\nsystem_account: {}\nresolver: MEMORY\nresolver_preload {{ {}, {} }}",
        jwt(&operator, &operator, json!({ "type": "operator", "version": 2 })),
        system.public_key(),
        entry(&system, 0),
        entry(account, -1),
    )
}

fn creds_of_a_user_in(account: &KeyPair) -> String {
    let user = KeyPair::new_user();
    let nats = json!({ "type": "user", "version": 2, "subs": -1, "data": -1, "payload": -1 });
    let block = |title, text| format!("-----BEGIN {title}-----\n{text}\n------END {title}------\n");
    block("NATS USER JWT", jwt(account, &user, nats))
        + "\n"
        + &block("USER NKEY SEED", user.seed().unwrap())
}

#[test]
#[ignore = "needs nats-server"]
fn a_node_logs_in_with_a_creds_file() {
    let account = KeyPair::new_account();
    let creds = creds_of_a_user_in(&account);
    let mut site = Site::of_servers(1, &settings_with(&account), |folder| {
        for (name, text) in [
            ("clean", creds.clone()),
            ("saved", format!("\u{feff}{}", creds.trim().replace('\n', "\r\n"))),
            ("cut", creds.split("\n\n").next().unwrap().into()),
            ("foreign", creds_of_a_user_in(&KeyPair::new_account())),
        ] {
            fs::write(folder.path().join(name), text).unwrap();
        }
    });
    for (file, cause) in [("cut", "its JWT or its seed is damaged"), ("foreign", "authorization")] {
        let refusal = site.refusal_of(&format!("--cluster-credentials {file}"));
        assert!(refusal.contains(cause), "{refusal}");
    }
    site.start_node("a", "--cluster-credentials clean");
    site.start_node("b", "--cluster-credentials saved");
    site.rti(0).create_federation("signed", &[]).wait().unwrap();
    assert_eq!(site.host_of("signed", 1), "a");
}
