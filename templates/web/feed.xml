<?xml version="1.0" encoding="utf-8"?>
{% import "web/parts.html" as parts %}
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ urn(subscription.id) }}</id>
  <title>{{ subscription.name }} · alertd</title>
  <author><name>alertd</name></author>
  <link rel="self" href="{{ address }}"/>
  <link href="{{ links.base_url }}/topics/{{ subscription.id }}"/>
  <updated>{{ updated.isoformat() }}</updated>
  {% for card, seen in entries %}
  <entry>
    <id>{{ urn(subscription.id, card.id) }}</id>
    <title>{{ card.name }}</title>
    <link href="{{ card.url or '%s/why?q=%d' % (links.base_url, card.id) }}"/>
    <published>{{ card.time.isoformat(timespec="seconds") }}</published>
    <updated>{{ seen.isoformat() }}</updated>
    <author><name>{{ card.source }}</name></author>
    <content type="html">{% filter forceescape %}
      <p>{{ parts.marked(card.snippet) }}</p>
      <p>{% if card.reason %}{{ card.reason | sentence }}. {% endif %}<a href="{{ links.vote(subscription.id, card.id, true) }}">Relevant</a> · <a href="{{ links.vote(subscription.id, card.id, false) }}">Not relevant</a></p>
    {% endfilter %}</content>
  </entry>
  {% endfor %}
</feed>
