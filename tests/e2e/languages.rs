//! Queries that the default model cannot read, or not well.

use crate::support::{Home, chat};

/// A phrase, the one long message that has it, and short ones that the model takes for much like it.
const CASES: [(&str, &str, &str); 9] = [
    (
        "渡轮班次",
        "因为冬天的乘客比夏天少了很多，公司上个星期开会决定减少晚上的渡轮班次，等到明年春天再看情况慢慢恢复。",
        "渡轮到了|班次很多|谢谢你们|晚点再说|马上出发|票卖完了",
    ),
    (
        "大学中文",
        "姐姐毕业以后一直想回学校教书，去年终于在南方一所大学中文系找到了工作，每个星期要给新生上三门课。",
        "中文大学|大学生|中国文学|文学|大人|中学",
    ),
    (
        "燃料補給",
        "来週は港の工事があるので、いつもの桟橋では燃料補給ができません。朝のうちに隣の島へ寄ってから出発してください。",
        "燃料切れ|補給完了|了解です|出発時刻|到着予定|確認済み",
    ),
    (
        "ตารางเดินเรือ",
        "เมื่อวานนี้บริษัทประกาศว่าจะเปลี่ยนตารางเดินเรือในช่วงฤดูฝน เพราะคลื่นแรงมาก และผู้โดยสารน้อยลง กรุณาตรวจสอบก่อนออกจากบ้าน",
        "ตารางเรียน|เดินเล่น|เรือมาแล้ว|ขอบคุณครับ|ไม่เป็นไร|เจอกันพรุ่งนี้",
    ),
    ("ᦟᦲᧅᦷᦎᦺᦑ", "ᦂᦱᧃᦵᦣᧃᦟᦲᧅᦷᦎᦺᦑᦟᦹᧉᦙᦲᦓᦲᧉ, 2025", "ᦉᦱᧄᦉᦲᧇ|ᦍᦲᧃᦡᦲ|ᦶᦙᧃᧈᦶᦟᧁᧉ"),
    (
        "승선권 환불",
        "태풍 때문에 오후 배가 모두 취소되었으니 손님들에게 승선권 환불 방법을 문자로 안내하고 내일 아침 첫 배를 예약하도록 도와 주세요.",
        "승선 완료|환불 끝|선원 환영|생선 한 마리|안녕하세요|수신 확인",
    ),
    (
        "якорная цепь",
        "Вчера на осмотре выяснилось, что после зимы якорная цепь сильно проржавела в двух местах, поэтому до начала сезона её придётся заменить целиком.",
        "ярмарка цветов|яркая цель|якорь цел|корная печь|я только за|цепочка",
    ),
    (
        "jadwal kapal",
        "Karena penumpang pada musim hujan jauh lebih sedikit, minggu lalu perusahaan memutuskan untuk mengubah jadwal kapal pada malam hari sampai cuaca kembali membaik.",
        "jadwal kuliah|kapal sudah tiba|jadwal kapan|kapan datang|terima kasih",
    ),
    (
        "giá vé phà",
        "Vì tiền dầu tăng liên tục từ đầu năm, tuần trước công ty đã họp và quyết định điều chỉnh giá vé phà vào buổi tối cho đến khi có thông báo mới.",
        "giá vé xe|phà đến rồi|gia vị phở|vé hết rồi|cảm ơn",
    ),
];

#[test]
fn the_message_with_the_very_phrase_comes_first_in_any_script() {
    let home = Home::with_model();
    let texts = CASES.iter().flat_map(|(_, long, short)| short.split('|').chain([*long]));
    for (number, text) in texts.enumerate() {
        home.write(&format!("chats/{number}.jsonl"), chat([text]));
    }
    home.json(&["mine", "chats"]);
    let is_missed = |(phrase, long, _): &&(&str, &str, &str)| home.search(&[phrase])[0] != *long;
    let missed: Vec<&str> = CASES.iter().filter(is_missed).map(|case| case.0).collect();
    assert!(missed.is_empty(), "{missed:?}");
    assert_eq!(home.search(&["为什么减少渡轮班次？"])[0], CASES[0].1);
}

#[test]
fn a_prompt_that_the_model_cannot_read_gets_no_hint_by_chance() {
    let home = Home::with_model();
    home.json(&["add", "测试数据库的端口是八四四三", "--wing", "ferry"]);
    home.json(&["index"]);
    assert_eq!(home.prompt("s", "请帮我把登录按钮换成蓝色的"), "");
    assert!(home.prompt("s", "测试数据库的端口是多少？").contains("八四四三"));
}
