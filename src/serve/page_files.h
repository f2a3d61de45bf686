/* The web page's own files, from lib/croft/web/. They hold no data, so they need no token. */
#pragma once

#include "serve/listener.h"

/* Whether the path is "/", or of the form that the page's other files have. */
bool page_files_have(const char *path);

void page_files_answer(Exchange *exchange, struct evhttp_request *request, const char *path);
