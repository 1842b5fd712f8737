{% macro correction_box(heading) %}
    <View className="cv-correction">
      <Header value="{{ heading }}"/>
      <TextArea name="{{ correction }}" toName="image" value="${{ offered }}" rows="2" maxSubmissions="1" editable="true" showSubmitButton="false"/>
    </View>
{% endmacro %}
<View className="cv-page {% block name %}{% endblock %}">
  {{ mark | safe }}
  <Style>
{% include "page.css" %}
  </Style>
  <View className="cv-item">
    <Image name="image" value="$image" zoom="false" zoomControl="false" maxWidth="100%" maxHeight="{% block height %}{% endblock %}"/>
{% block beneath %}{% endblock %}
  </View>
  <View className="cv-form">
{% block form %}{% endblock %}
  </View>
</View>
