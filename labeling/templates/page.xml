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
