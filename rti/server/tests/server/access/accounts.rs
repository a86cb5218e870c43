//! The file of accounts.

use std::fs;

use muster_rti_server::{Account, Accounts, AccountsEditor, Role};

use super::fort::{Fort, PASSWORD, Way};

/// As the first release wrote it. Every later one has to take it.
const FORMAT_1: &str = r#"format = 1

# The night shift.
[accounts.Ann]
role = "participant"
federations = ["test"]
classes = ["Item"]
password = "$argon2id$v=19$m=19456,t=2,p=1$llVChrKhQxyY9SQdrKnuJQ$CdVmtE/iJU7UCB9fiyNPkzROIlHrQW8QtBYTJ64wMwE"

[accounts.board]
role = "observer"
token = "sha256:1a0447440999cb567eab17aa03a88dc16c6c6a08664dcfe98c437ae25749f8c8"
"#;

#[tokio::test]
async fn format_1_is_read_however_it_was_saved_and_from_the_next_login_on() {
    let fort = Fort::new().await;
    fort.join(Way::Grpc, "ann").await.unwrap();
    for text in [
        FORMAT_1.into(),
        format!("\u{feff}{}", FORMAT_1.replace('\n', "\r\n").replace("observer", "Observer")),
    ] {
        fs::write(&fort.file, text).unwrap();
        for (who, is_in) in [
            ("muster_0123", true),
            ("ann:correct horse", true),
            ("ann", false),
            ("operator", false),
        ] {
            assert_eq!(fort.join(Way::Grpc, who).await.is_ok(), is_in, "{who}");
        }
    }
}

#[tokio::test]
async fn a_file_that_breaks_leaves_the_accounts_as_they_were() {
    let fort = Fort::new().await;
    fs::write(&fort.file, "format = ").unwrap();
    fort.join(Way::Grpc, "operator").await.unwrap();
    assert!(fort.join(Way::Grpc, "").await.is_err());
}

#[tokio::test]
async fn it_holds_only_hashes_and_only_its_owner_reads_it() {
    let fort = Fort::new().await;
    let text = fs::read_to_string(&fort.file).unwrap();
    assert!(text.contains("$argon2id$") && !text.contains(PASSWORD) && !text.contains("muster_"));
    #[cfg(unix)]
    assert_eq!(std::os::unix::fs::MetadataExt::mode(&fort.file.metadata().unwrap()) & 0o77, 0);
}

#[test]
fn a_change_keeps_comments_and_a_fault_names_its_line_without_quoting_it() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("accounts.toml");
    fs::write(&path, FORMAT_1).unwrap();
    let mut editor = AccountsEditor::open(&path, false).unwrap();
    for name in ["ANN", "a:b", ""] {
        assert!(editor.add(name, &Account::new(Role::Observer)).is_err());
    }
    assert!(editor.set_password("ann", "short").is_err());
    editor.remove("Board").unwrap();
    editor.save().unwrap();
    assert_eq!(
        fs::read_to_string(&path).unwrap(),
        FORMAT_1.split("\n[accounts.board]").next().unwrap()
    );

    for (text, expected) in [
        (FORMAT_1.replace("format = 1", "format = 2"), ":1: it has format 2"),
        (FORMAT_1.replace("observer", "king"), ":11: \"king\" is no role"),
        (FORMAT_1.replace("classes", "class"), ":7: unknown field `class`"),
        (FORMAT_1.replace("sha256:", "hunter2"), ":10: the secret of board is no hash"),
        ("format = 1\n[accounts]\nbob = 'hunter2'".into(), ":3: expected"),
        (FORMAT_1.replace("board", "ann"), "letter case does not tell"),
    ] {
        fs::write(&path, text).unwrap();
        let fault = Accounts::open(&path).err().unwrap().to_string();
        assert!(fault.contains(expected) && !fault.contains("hunter2"), "{fault}");
    }
}
