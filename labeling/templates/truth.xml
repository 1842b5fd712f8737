{% extends "page.xml" %}
{% block name %}cv-truth{% endblock %}
{% block height %}74vh{% endblock %}
{% block form %}
    <View className="cv-question"><Header value="Is this caption true of the image?"/></View>
    <View className="cv-caption"><Text name="caption" value="$caption"/></View>
    <View className="cv-note"><Text name="note_{{ truth }}" value="$note_{{ truth }}"/></View>
    <Choices name="{{ truth }}" toName="image" choice="single-radio" required="true" requiredMessage="Choose an answer.">
      <Choice value="Yes" hotkey="1"/>
      <Choice value="No" hotkey="2"/>
      <Choice value="Cannot tell" hotkey="3"/>
    </Choices>
    <View className="cv-scale">
      <Header value="Yes: all that it says holds, even if it leaves things out. No: any part of it is wrong. Press 1, 2 or 3, then Ctrl+Enter."/>
    </View>
{{ correction_box("Optional: if the caption is false, edit this until it is true.") }}
{% endblock %}
