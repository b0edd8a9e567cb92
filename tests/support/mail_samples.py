"""Made-up mails in the shapes that real senders use."""

from email import message_from_bytes, policy
from urllib.parse import quote

from tests.support.dovecot import letter

STORIES = [
    ("Harbour cranes stand idle as strike spreads", "Dock workers in three ports walked out over night shifts."),
    ("A battery that charges in five minutes", "The sodium cell kept most of its capacity after a year of use."),
    ("Parser flaw lets attackers read server files", "Administrators should install the patch before the weekend."),
    ("Glacier retreat reveals a Roman road", "Archaeologists found sandals and coins along the mountain pass."),
]
URLS = [f"https://news{number}.example/story/{number}" for number in range(len(STORIES))]
BULK = {"List_Unsubscribe": "<https://list.example/leave>"}
GOOGLE = {"From": "Google Alerts <googlealerts-noreply@google.com>"}
SCHOLAR = {"From": "Google Scholar Alerts <scholaralerts-noreply@google.com>"}


def html_mail(subject, html, plain="See this mail in a better program.", **headers):
    message = message_from_bytes(letter(subject, plain, **headers), policy=policy.default)
    message.add_alternative(html, subtype="html")
    return message.as_bytes()


def each(template, wrap=lambda url: f"{url}?utm_source=mail", count=None):
    rows = list(zip(STORIES, URLS, strict=True))[:count]
    return "".join(template.format(n=n, title=t, summary=s, url=wrap(url)) for n, ((t, s), url) in enumerate(rows, 1))


def google_link(url):
    return f"https://www.google.com/url?rct=j&sa=t&url={quote(url)}&ct=ga&usg=AOv"


def google_alert(count=None, **headers):
    result = """<tr itemscope itemtype="http://schema.org/Article"><td>
        <a href="{url}"><table><tr><td style="background-image:url(x)"></td></tr></table></a>
        <div><span><a href="{url}" itemprop="url"><span itemprop="name">{title}</span></a></span>
        <div><div itemprop="publisher"><a><span>Daily Paper</span></a></div><div>{summary}</div></div>
        <table><tr><td><a href="https://www.google.com/alerts/share?ru={n}"><img alt="Facebook"></a></td>
        <td><a href="https://www.google.com/alerts/feedback?ffu={n}"> Flag as irrelevant </a></td></tr></table>
        </div></td></tr>"""
    html = f"""<script type="application/json">{{"title": "zeppelin"}}</script><table>
        <tr><td><span>zeppelin</span><div>Daily update</div></td></tr><tr><td>NEWS</td></tr>
        {each(result, google_link, count)}
        <tr><td><a href="https://www.google.com/alerts?s=1#history">See more results</a></td></tr></table>
        <div>You have received this email because you have subscribed to <b>Google Alerts</b>.</div>
        <a href="https://www.google.com/alerts/remove?s=1">Unsubscribe</a>"""
    return html_mail(headers.pop("subject", "Google Alert - zeppelin"), html, **(GOOGLE | headers))


def plain_google_alert(count=None):
    results = each("{title}\nDaily Paper\n{summary}\n<{url}>\n\n", google_link, count)
    footer = "- - - - - - - -\nUnsubscribe from this Google Alert:\n<https://www.google.com/alerts/remove?s=1>\n"
    return letter(
        "Google Alert - zeppelin", f"=== News - new results for [zeppelin] ===\n\n{results}{footer}", **GOOGLE
    )


def scholar_alert(count=None, extra=""):
    result = """<h3><span>[PDF]</span> <a href="{url}" class="gse_alrt_title">{title}</a></h3>
        <div style="color:#006621">A Author, B Author - Some Journal, 2026</div>
        <div class="gse_alrt_sni">{summary}</div>
        <table><tr><td><a href="https://scholar.google.com/citations?update_op=add"><img alt="Save"></a>
        </td></tr></table>"""
    results = each(result, lambda url: f"https://scholar.google.com/scholar_url?url={quote(url)}&hl=en", count)
    html = f"""{extra}{results}<p>This message was sent by Google Scholar because you're following new results for
        <a href="https://scholar.google.com/scholar?q=zeppelin&hl=en">[zeppelin]</a>.</p>
        <a href="https://scholar.google.com/scholar_alerts?view_op=cancel_alert_options">Cancel alert</a>"""
    return html_mail("zeppelin - new results", html, **SCHOLAR)
