{% extends "page.xml" %}
{% block name %}cv-ratings{% endblock %}
{% block height %}34vh{% endblock %}
{% block beneath %}
    <View className="cv-caption"><Text name="caption" value="$caption"/></View>
    <View className="cv-context"><Text name="surroundings" value="$surroundings"/></View>
    <View className="cv-note"><Text name="note_{{ correction }}" value="$note_{{ correction }}"/></View>
{{ correction_box("Optional: edit this into a better caption. If it differs from the above, it is a program’s suggestion.") }}
{% endblock %}
{% block form %}
{% for name, ask in guidelines.items() %}
    <View className="cv-row">
      <View className="cv-words">
        <Header value="{{ ask }}"/>
        <View className="cv-note"><Text name="note_{{ name }}" value="$note_{{ name }}"/></View>
      </View>
      <Number name="{{ name }}" toName="image" min="0" max="100" step="10" slider="true" required="true" requiredMessage="Still to rate: {{ ask }}"/>
    </View>
{% endfor %}
    <View className="cv-scale">
      <Header value="Rate the caption as it was given, by its text alone, as heard by someone who cannot see the picture. 100: nothing to change. 80–90: a nit. 50–70: an editor would ask for a change. 0–40: it spoils the description. Keys: Tab, arrows, End for 100, and Ctrl+Enter to submit."/>
    </View>
    <View className="cv-scale cv-stopgap">
      <Header value="A grey slider has no value until it moves, even for 50. After using the keyboard, click the page before Ctrl+Enter."/>
    </View>
{% endblock %}
