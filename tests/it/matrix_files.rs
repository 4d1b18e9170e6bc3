//! Matrices, edge lists and row lengths as people save them.

use kerncast::balance::{Matrix, MatrixColumns};
use proptest::prelude::*;

fn parse(text: &str, columns: Option<&str>) -> Result<Matrix, String> {
    let columns: Option<MatrixColumns> = columns.map(str::parse).transpose()?;
    Matrix::parse_columns(text, columns.as_ref())
}

fn row_lengths(text: &str, columns: Option<&str>) -> Result<Vec<u32>, String> {
    Ok(parse(text, columns)?.runs(1).map(|(length, _)| length).collect())
}

#[track_caller]
fn check(text: &str, expected: &[u32]) {
    assert_eq!(row_lengths(text, None).as_deref(), Ok(expected), "{text}");
}

#[track_caller]
fn check_refused(text: &str, columns: Option<&str>, cause: &str) {
    let outcome = row_lengths(text, columns);
    assert!(outcome.as_ref().is_err_and(|message| message.contains(cause)), "{text}: {outcome:?}");
}

/// Writes the edges 1→2, 1→3, 1→4 and 3→1 under `top`. In `form`, S is the source, T the target and N a count from 0.
fn edge_list(top: &str, form: &str) -> String {
    let mut text = top.to_owned();
    for (count, (source, target)) in [("1", "2"), ("1", "3"), ("1", "4"), ("3", "1")].into_iter().enumerate() {
        text += &form.replace('S', source).replace('T', target).replace('N', &count.to_string());
    }
    text
}

const EDGE_LIST_ROWS: [u32; 4] = [3, 0, 1, 0];

#[test]
fn an_edge_list_gives_the_same_rows_however_it_was_saved() {
    for (top, form) in [
        ("", "S T\n"),
        ("", "  S \t T  \r\n"),
        ("", "S,T,0.5,1700000000\r"),
        ("", "S, T\n"),
        ("", "S,T 0.5\n"),
        ("", "S T\t0.5\n"),
        ("", "S T 0,5\n"),
        ("", "S;T;0,5\n"),
        ("", "S|T\n"),
        ("", ",S,T,\n"),
        ("", "S.0e+00 T.0e+00\n"),
        ("", "\"S\",\"T\"\n"),
        ("", "S,T,2024-01-31 10:00:00,a;b\n"),
        ("", "S T 2024-01-31 some words\n"),
        ("", "S T {}\n"),
        ("", "S T {'weight': 2.0, 'x': 1}\n"),
        ("", "S,T,{'weight': 2.0, 'x': 1}\n"),
        ("", "S,T\n,,\n \n\n# a \"comment, with a quote\n"),
        ("", "nS nT\n"),
        ("", "City S,City T,0.5\n"),
        ("\u{feff}source,target\r\n", "S,T\r\n"),
        (",source,target\n", "N,S,T\n"),
        (",0,1\n", "N,S,T\n"),
        (" source target\n", "N S T\n"),
        (" 0 1\n", "N S T\n"),
        ("   user  item\n", "1N     S     T\n"),
        ("index,neighbor\n", "S,T\n"),
        ("Unnamed: 0,user,item\n", "N,S,T\n"),
        ("id,source,target\n", "N,S,T\n"),
        ("#,source,target,colour\n", "N,S,T,7\n"),
        ("target,source\n", "T,S\n"),
        ("dst src\n", "T S\n"),
        ("to\tfrom\n", "T\tS\n"),
        ("v,u,key\n", "T,S,0\n"),
        ("value,col,row\n", "7,T,S\n"),
        ("i,j,v\n", "S,T,7\n"),
        ("node_2,node_1\n", "T,S\n"),
        ("source_name,target_name,source,target\n", "a,b,S,T\n"),
        ("cited,source\n", "T,S\n"),
        ("userId,movieId,rating,timestamp\n", "S,T,4,1700000000\n"),
        ("a,b,length\n", "S,T,9\n"),
        ("Source,Target,Type,Id,Label,Weight\n", "S,T,Directed,N,,1.0\n"),
        ("weight;from;to\n", "0,5;S;T\n"),
        ("date,note,from,to\n", "31/01/2024,\"two\nlines, \"\"quoted\"\"\",S,T\n"),
        ("\"\",\"from\",\"to\"\n", "\"N\",S,T\n"),
        ("\"from\" \"to\"\n", "\"N\" \"a S\" \"a T\"\n"),
        ("source,target\n", "#tagS,#tagT\n"),
        ("source,target\n", "S,T\nsource,target\n"),
        ("# Directed graph\n# Nodes: 4 Edges: 4\n# FromNodeId\tToNodeId\n", "S\tT\n"),
        ("# ToNodeId FromNodeId\n", "T\tS\n"),
        ("# id,source,target\n", "N,S,T\n"),
        ("# edges from to\n", "S T 7\n"),
        ("sep=;\nsource;target\n", "S;T\n"),
        ("Our roads,,\nExported,2024,\n,,\nid,from,to\n", "N,S,T\n"),
        ("Roads from here to there\n\n", "S T\n"),
        ("Our roads\n\nA;B\n", "S;T\n"),
    ] {
        check(&edge_list(top, form), &EDGE_LIST_ROWS);
    }
}

#[test]
fn nodes_are_numbered_in_the_order_of_their_ids_or_as_their_names_appear() {
    check("900000000000\t7\n7 3\n  7  900000000000\n", &[0, 2, 1]);
    check("u v\nv w\nv u\n", &[1, 2, 0]);
    check("1 2\n1 3\n2,3\n", &[2, 1, 0]);
    check(&format!("{}1,2\n", "1\t2\n".repeat(300)), &[301, 0]);
}

#[test]
fn a_source_that_repeats_late_and_a_path_are_edges() {
    let star: String = (1..500).map(|source| format!("{source} 0\n")).collect();
    assert_eq!(parse(&format!("{star}1 2\n"), None).unwrap().edges(), 500);
    check("0 1\n1 2\n2 3\n", &[1, 1, 1, 0]);
}

#[test]
fn undirected_edges_count_both_ways() {
    check("# Undirected graph: x\n0\t1\n0\t2\n", &[2, 1, 1]);
    check("% sym unweighted\n1 2", &[1, 1]);
    check("Source,Target,Type\n1,2,Undirected\n1,3,Directed\n", &[2, 1, 0]);
}

#[test]
fn row_lengths_are_read_however_they_were_saved() {
    for text in [
        "3\n0\n5\n",
        "3,\n0,\n5,\n",
        "\"3\"\n\"0\"\n\"5\"\n",
        "length\n3.0e+00\n0\n5\n",
        "Row length\n3\n0\n5\n",
        "Our rows\n\nlength\n3\n0\n5\n",
        "row,length\n0,3\n1,0\n2,5\n",
        "length;row\n3;0\n0;1\n5;2\n",
        "source,count\n9,5\n2,3\n4,0\n",
        "node,in_degree,out_degree\na,1,3\nb,1,0\nc,1,5\n",
        "\"\",\"Var1\",\"Freq\"\n\"1\",\"4\",3\n\"2\",\"7\",0\n\"3\",\"9\",5\n",
        "user_id,num_edges\n4,3\n7,0\n9,5\n",
        "source,degree,extra\n4,3,1\n7,0,1\n9,5,1\n",
        "row,length,mean\n0,3,1\n1,0,1\n2,5,1\n",
        "index,neighbors\n0,3\n1,0\n2,5\n",
        "   degree\n0       3\n1       0\n2       5\n",
        "# node degree\n0 3\n1 0\n2 5\n",
        "row;length;remark\n0;3,0;a\n1;0,0;b\n2;5,0;c\n",
        "\"x\"\n\"1\" 3\n\"2\" 0\n\"3\" 5\n",
        ",0\n0,3\n1,0\n2,5\n",
        "\"\",\"x\"\n\"1\",3\n\"2\",0\n\"3\",5\n",
    ] {
        check(text, &[3, 0, 5]);
    }
    check("3, 0, 5, 1, 1", &[3, 0, 5, 1, 1]);
    check("3 0 5 1 1\n", &[3, 0, 5, 1, 1]);
}

#[test]
fn matrix_market_is_read_with_or_without_its_banner() {
    check("%%MatrixMarket matrix coordinate real general\n% note\n3 4 2\n1 4 -1.5e3\n\n1 1 2\n", &[2, 0, 0]);
    check("%%matrixmarket MATRIX coordinate pattern symmetric\r\n3 3 2\r\n2 1\r\n3 3", &[1, 1, 1]);
    check("% ours\n%MatrixMarket matrix coordinate pattern general\n2 2 1\n2 1", &[0, 1]);
    check("% no banner\n6 6 3\n2 1 1\n2 3 1\n4 1 1\n", &[0, 2, 0, 1, 0, 0]);
    check("3 4 2\n1 4\n1 1\n", &[2, 0, 0]);
    // These start with an edge, because the lines below do not fit it.
    check("2 2 1\n1 3 1\n", &[1, 1, 0]);
    check("3 2 7\n1 2 1\n", &[1, 0, 1]);
}

#[test]
fn doubt_is_refused_with_a_flag_that_settles_it() {
    for (text, columns, expected) in [
        (edge_list("a,b,c\n", "S,T,7\n"), "a,b", &EDGE_LIST_ROWS[..]),
        (edge_list("id,a,b\n", "N,S,T\n"), "a,b", &EDGE_LIST_ROWS),
        (edge_list("src,dst,from,to\n", "S,T,8,9\n"), "src,dst", &EDGE_LIST_ROWS),
        (edge_list("", "2024-01-31,S,T\n"), "2,3", &EDGE_LIST_ROWS),
        (edge_list("", "S T 1 2 3\n"), "1,2", &EDGE_LIST_ROWS),
        (edge_list("", "aS,aT,knows\n"), "1,2", &EDGE_LIST_ROWS),
        ("node,friends\n0,3\n1,0\n2,5\n".into(), "friends", &[3, 0, 5]),
        (",0,1\n0,4,3\n1,7,0\n2,9,5\n".into(), "3", &[3, 0, 5]),
        ("source,0\n4,3\n7,0\n9,5\n".into(), "2", &[3, 0, 5]),
        ("source,0\nann,3\nbob,0\neve,5\n".into(), "2", &[3, 0, 5]),
        ("0,3\n1,0\n2,5\n".into(), "2", &[3, 0, 5]),
        (edge_list("", "N,S,T\n"), "2,3", &EDGE_LIST_ROWS),
        (edge_list(",neighbor\n", "S,T\n"), "1,neighbor", &EDGE_LIST_ROWS),
        ("length,a,b,mean\n3,1,1,1\n0,1,2,1\n5,2,1,1\n".into(), "length", &[3, 0, 5]),
        ("indptr\n0\n3\n".into(), "indptr", &[0, 3]),
        ("row,length\n1,3\n1,4\n".into(), "length", &[3, 4]),
        ("3 3 9\n1 2 1\n".into(), "1,2", &[1, 0, 1]),
        ("3 3 1\n2 1 1\n".into(), "1,2", &[0, 1, 1]),
        ("3 3 1\n0 1 1\n".into(), "1,2", &[1, 0, 1]),
    ] {
        check_refused(&text, None, &format!("--matrix-columns {columns}"));
        assert_eq!(row_lengths(&text, Some(columns)).as_deref(), Ok(expected), "{text}");
    }
}

#[test]
fn the_flag_overrules_the_header_and_is_checked() {
    assert_eq!(row_lengths("source,target\n1,2\n", Some("Target, 1")), Ok(vec![0, 1]));
    assert_eq!(row_lengths("person,friend\nann,bob\n", Some("person,friend")), Ok(vec![1, 0]));
    for (columns, cause) in [
        ("a,c", "names `c`, and the header is \"a,b\""),
        ("1,3", "has only 2"),
        ("a,1", "both the source and the target"),
        ("0,1", "from 1"),
        ("a,", "SOURCE,TARGET"),
        ("1,2,3", "SOURCE,TARGET"),
    ] {
        check_refused("a,b\n1,2\n", Some(columns), cause);
    }
    check_refused("1,2\n", Some("a,b"), "no header");
    check_refused("%%MatrixMarket matrix coordinate pattern general\n1 1 0", Some("1,2"), "leave out");
}

#[test]
fn choices_are_noted() {
    let notes = |text: &str| Matrix::parse(text).unwrap().notes;
    assert_eq!(notes("1 2\n"), ["the file is a list of edges"]);
    assert_eq!(
        notes("Roads\nto,from\n1,2\n")[1..],
        ["line 1 is a title", "edges go from the column `from` to the column `to`"]
    );
    assert!(notes("person,friend\nann,bob\n")[1].ends_with("--matrix-columns \"person,friend\""));
    assert_eq!(notes("from,to\nann,bob\nbob,Ann\n")[3], "\"Ann\" and \"ann\" are different nodes");
    assert!(notes("3 4 1\n1 4\n")[0].contains("without its banner"));
}

#[test]
fn a_malformed_line_is_named() {
    let market = |rest: &str| format!("%%MatrixMarket matrix coordinate integer general\n{rest}");
    for (text, cause) in [
        (market("2 2 2\n1 1 1\n3 1 1").as_str(), "line 4: expected an index from 1 to 2"),
        (&market("2 2 1\n1 1"), "line 3: expected a row, a column and a value"),
        (&market("2 2 1\n1 1 1\n2 2 2"), "line 4: there are more than"),
        (&market("2 2 3\n1 1 1"), "declares 3 entries"),
        (&market("99999999999 2 0"), "line 2"),
        ("%%MatrixMarket matrix array real general", "line 1"),
        ("# a\r\n1 2\r\n\r\n1 x\r\n", "line 4: expected whole numbers"),
        ("x 1\n1 2\n2 3\n", "line 1: expected whole numbers"),
        ("1 2\n3\n", "line 2: expected 2 columns, as on line 1"),
        ("0 1\n1 0 2 3\n", "line 2: expected 2 columns"),
        ("#N/A,2\n1,2\n", "line 1: expected whole numbers"),
        ("from,to\n1,2\n#REF!,2\n", "line 3: expected whole numbers from 0 up in the column `from`"),
        ("from,to\na,b\n#N/A,b\n", "line 3: expected a node's name"),
        ("from,to,weight\n1,2,5\n,2,5\n", "line 3: expected whole numbers"),
        ("from,to,note\n1,2,a\n1,3,\"b\n1,4,c\n", "line 3: expected a closing quote"),
        ("node,degree\na,1\nb,2\nTotal,3\n", "line 4: expected a row and not a total"),
        ("row;length\n0;2.000\n", "no marks between thousands"),
        ("row,length\n0,\n1,\n", "line 2: expected whole numbers from 0 up in the column `length`"),
        ("user,item\n", "a header and no data"),
        ("4\n#N/A\n", "line 2"),
        ("4\n-1\n", "line 2"),
        ("4000000000\n", "limit"),
        ("", "no data"),
        ("# nothing\n,,\n", "no data"),
        ("source,target\n", "a header and no data"),
        ("length\n", "a header and no data"),
    ] {
        check_refused(text, None, cause);
    }
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(2000))]

    #[test]
    fn any_text_is_refused_or_gives_a_sound_matrix(
        text in "(0|1|2|0\\.5|a|é|u|v|row|length|sep=|#N/A|[ ,;\t\"#%{}\r\u{a0}\u{feff}]|\n|\n|,){0,24}",
    ) {
        if let Ok(matrix) = Matrix::parse(&text) {
            prop_assert!(matrix.offsets.is_sorted());
            prop_assert!(matrix.entries.iter().all(|&[row, _]| (row as usize) < matrix.rows()));
        }
    }
}
