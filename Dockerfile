# The light server, with no torch. See docs/serving.md.
FROM python:3.12-slim
COPY . /source
RUN pip install --no-cache-dir /source && rm -r /source && useradd --create-home newszoo
USER newszoo
WORKDIR /home/newszoo
EXPOSE 8000
HEALTHCHECK CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/v2/health/ready')"]
ENTRYPOINT ["newszoo", "serve", "--host", "0.0.0.0"]
CMD ["news-zh"]
