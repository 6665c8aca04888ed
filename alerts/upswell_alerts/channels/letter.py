"""An email's headers and its two bodies."""

import hashlib
from datetime import datetime
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from upswell_alerts.notification import Message, Notification
from upswell_alerts.wording import card_for, dashboard_link

_TEMPLATES = Environment(
    loader=PackageLoader("upswell_alerts.channels"),
    autoescape=select_autoescape(),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def compose(
    message: Message,
    key: str,
    now: datetime,
    *,
    sender: str,
    recipients: tuple[str, ...],
    dashboard_url: str | None,
) -> EmailMessage:
    card = card_for(message)
    domain = sender.rpartition("@")[2]
    letter = EmailMessage(SMTP.clone(cte_type="7bit"))  # not every relay takes 8-bit bodies
    letter["Subject"] = f"[Upswell] {card.subject}"
    letter["From"] = f"Upswell <{sender}>"
    letter["To"] = ", ".join(recipients)
    letter["Date"] = format_datetime(now)
    letter["Message-ID"] = f"<{key}@{domain}>"  # the same on a retry, so mailboxes can drop a copy
    letter["Auto-Submitted"] = "auto-generated"
    if isinstance(message, Notification):
        thread = hashlib.sha256(message.incident_id.encode()).hexdigest()[:16]
        letter["References"] = f"<{thread}@{domain}>"
    values = {"card": card, "link": dashboard_link(message, dashboard_url)}
    letter.set_content(_TEMPLATES.get_template("letter.txt").render(values))
    letter.add_alternative(_TEMPLATES.get_template("letter.html").render(values), subtype="html")
    return letter
