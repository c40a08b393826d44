// The least that a WebKitGTK program can be: one window with one word. It prints the time of its first paint, in
// milliseconds since 1970, and stays open.
#include <webkit2/webkit2.h>

static const char PAGE[] =
    "<p>Ready<script>new PerformanceObserver((list) => { document.title = performance.timeOrigin +"
    " list.getEntries()[0].startTime }).observe({ type: 'paint', buffered: true })</script>";

static void print_title(WebKitWebView *view) {
  const char *title = webkit_web_view_get_title(view);
  if (title != NULL && *title != '\0') g_print("%s\n", title);
}

int main(int count, char **words) {
  gtk_init(&count, &words);
  GtkWidget *window = gtk_window_new(GTK_WINDOW_TOPLEVEL), *view = webkit_web_view_new();
  gtk_window_set_default_size(GTK_WINDOW(window), 1440, 900);
  gtk_container_add(GTK_CONTAINER(window), view);
  g_signal_connect(view, "notify::title", G_CALLBACK(print_title), NULL);
  webkit_web_view_load_html(WEBKIT_WEB_VIEW(view), PAGE, NULL);
  gtk_widget_show_all(window);
  gtk_main();
}
