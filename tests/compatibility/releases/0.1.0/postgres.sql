--
-- PostgreSQL database dump
--

\restrict frozen

-- Dumped from database version 18.6
-- Dumped by pg_dump version 18.6

SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET transaction_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;

SET default_tablespace = '';

SET default_table_access_method = heap;

--
-- Name: alembic_version; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.alembic_version (
    version_num character varying(32) NOT NULL
);


--
-- Name: aliases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.aliases (
    owner text NOT NULL,
    name text NOT NULL
);


--
-- Name: articles; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.articles (
    owner text NOT NULL,
    pmid text NOT NULL,
    names text NOT NULL,
    title text NOT NULL,
    published text NOT NULL,
    concern boolean NOT NULL,
    licence text NOT NULL,
    "extract" bigint
);


--
-- Name: corpus_counters; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.corpus_counters (
    name text NOT NULL,
    value bigint NOT NULL
);


--
-- Name: extracts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.extracts (
    id bigint NOT NULL,
    owner text NOT NULL,
    digest text NOT NULL,
    examples integer NOT NULL,
    shard text,
    watermark bigint
);


--
-- Name: findings; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.findings (
    id bigint NOT NULL,
    "extract" bigint NOT NULL,
    sentence text NOT NULL,
    direction text NOT NULL
);


--
-- Name: findings_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.findings_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: findings_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.findings_id_seq OWNED BY public.findings.id;


--
-- Name: model_promotions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.model_promotions (
    name text NOT NULL,
    "position" integer NOT NULL,
    version text NOT NULL
);


--
-- Name: model_versions; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.model_versions (
    version text NOT NULL,
    name text NOT NULL,
    manifest text NOT NULL,
    refusal text NOT NULL
);


--
-- Name: records; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.records (
    owner text NOT NULL,
    kind text NOT NULL,
    version integer NOT NULL,
    year integer NOT NULL,
    file integer NOT NULL,
    sequence integer NOT NULL,
    "position" integer NOT NULL,
    state text NOT NULL,
    title text NOT NULL,
    published text NOT NULL,
    concern boolean NOT NULL,
    licence text NOT NULL,
    digest text NOT NULL
);


--
-- Name: saved_forecasts; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.saved_forecasts (
    id integer NOT NULL,
    digest text NOT NULL,
    saved double precision NOT NULL,
    proposal json NOT NULL,
    study json NOT NULL,
    result text NOT NULL,
    p_lower double precision NOT NULL,
    p_no_difference double precision NOT NULL,
    p_higher double precision NOT NULL,
    model_version text NOT NULL,
    actual text,
    recorded double precision,
    quote json NOT NULL,
    reader_version text NOT NULL
);


--
-- Name: saved_forecasts_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.saved_forecasts_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: saved_forecasts_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.saved_forecasts_id_seq OWNED BY public.saved_forecasts.id;


--
-- Name: search_entries; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.search_entries (
    id bigint NOT NULL,
    "extract" bigint NOT NULL,
    published_by integer NOT NULL,
    sentence_terms text NOT NULL,
    title_terms text NOT NULL
);


--
-- Name: search_frequencies; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.search_frequencies (
    term text NOT NULL,
    findings bigint NOT NULL
);


--
-- Name: shards; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.shards (
    key text NOT NULL,
    examples integer NOT NULL
);


--
-- Name: source_files; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.source_files (
    sequence integer NOT NULL,
    name text NOT NULL,
    digest text NOT NULL,
    numbered boolean NOT NULL,
    year integer NOT NULL,
    file integer NOT NULL,
    records integer NOT NULL,
    applied_at double precision
);


--
-- Name: source_files_sequence_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.source_files_sequence_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: source_files_sequence_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.source_files_sequence_seq OWNED BY public.source_files.sequence;


--
-- Name: training_leases; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.training_leases (
    name text NOT NULL,
    worker text NOT NULL,
    token text NOT NULL,
    expires double precision NOT NULL
);


--
-- Name: training_runs; Type: TABLE; Schema: public; Owner: -
--

CREATE TABLE public.training_runs (
    id integer NOT NULL,
    name text NOT NULL,
    state text NOT NULL,
    plan json NOT NULL,
    request text,
    parent text,
    snapshot_id text NOT NULL,
    watermark bigint NOT NULL,
    attempts integer NOT NULL,
    checkpoint text,
    version text,
    macro_f1 double precision,
    reason text NOT NULL,
    started double precision NOT NULL,
    finished double precision
);


--
-- Name: training_runs_id_seq; Type: SEQUENCE; Schema: public; Owner: -
--

CREATE SEQUENCE public.training_runs_id_seq
    AS integer
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;


--
-- Name: training_runs_id_seq; Type: SEQUENCE OWNED BY; Schema: public; Owner: -
--

ALTER SEQUENCE public.training_runs_id_seq OWNED BY public.training_runs.id;


--
-- Name: findings id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.findings ALTER COLUMN id SET DEFAULT nextval('public.findings_id_seq'::regclass);


--
-- Name: saved_forecasts id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.saved_forecasts ALTER COLUMN id SET DEFAULT nextval('public.saved_forecasts_id_seq'::regclass);


--
-- Name: source_files sequence; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.source_files ALTER COLUMN sequence SET DEFAULT nextval('public.source_files_sequence_seq'::regclass);


--
-- Name: training_runs id; Type: DEFAULT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.training_runs ALTER COLUMN id SET DEFAULT nextval('public.training_runs_id_seq'::regclass);


--
-- Data for Name: alembic_version; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.alembic_version (version_num) FROM stdin;
0005
\.


--
-- Data for Name: aliases; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.aliases (owner, name) FROM stdin;
pmid:1	pmcid:PMC1
pmid:1	doi:10.5555/one
pmcid:PMC1	pmcid:PMC1
\.


--
-- Data for Name: articles; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.articles (owner, pmid, names, title, published, concern, licence, "extract") FROM stdin;
pmid:2	2	pmid:2	Zentamab for Ménière's disease	2011	t		5
pmid:1	1	doi:10.5555/one\npmcid:PMC1\npmid:1	A trial of zentamab	2019-05-02	f	CC BY	6
\.


--
-- Data for Name: corpus_counters; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.corpus_counters (name, value) FROM stdin;
dropped:background	6
last_extract	6
watermark	7
articles	2
examples	3
\.


--
-- Data for Name: extracts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.extracts (id, owner, digest, examples, shard, watermark) FROM stdin;
1	pmid:1	2fd9bbac852a7ff49332633c	1	shards/becdd78db4334802b8a882b9397eb4a3.parquet	1
2	pmid:2	e2d8601c6090a7c0babae151	1	\N	2
3	pmid:3	86e688b412a5c522baa2c9a8	1	\N	3
4	pmid:4	73b6698c374b215fd1c8c5a6	1	\N	4
5	pmid:2	fd7db42648cde74b4b260f53	1	shards/b3e077f643c24cf5ae5c462a8fef0687.parquet	5
6	pmcid:PMC1	7112b671de96ba129bfd664c	2	shards/21daa3c57a5445b8974f1136fb52541a.parquet	7
\.


--
-- Data for Name: findings; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.findings (id, "extract", sentence, direction) FROM stdin;
1	1	Pain was significantly lower with zentamab than with placebo.	lower
5	5	Nausea was significantly lower with zentamab than with placebo.	lower
6	6	Pain was significantly lower with zentamab than with placebo.	lower
7	6	Pain at rest was significantly lower with zentamab than with placebo.	lower
\.


--
-- Data for Name: model_promotions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.model_promotions (name, "position", version) FROM stdin;
default	0	20260101-c891ea1d
\.


--
-- Data for Name: model_versions; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.model_versions (version, name, manifest, refusal) FROM stdin;
20260101-c891ea1d	default	{"format":1,"kind":"forecaster","version":"20260101-c891ea1d","created":"2026-01-01T00:00:00Z","files":{"model.onnx":"8c92cd1f2cba6843f01db5c8c541224412e06d5dd4c00a31f062b42f6b37291c","tokenizer.json":"f913b11642636e73b4647c807e5720d31b2464dbaf4c0bc72d549c9ee90bd85d"},"outputs":4,"labels":["lower","no_difference","higher"],"settings":{"lengths":{"context":64,"field":40,"sentence":64},"special_tokens":{"start":2,"separator":3,"mask":4,"padding":0},"calibration":{"network":{"difference":1,"direction":1,"order":1},"words":{"difference":1,"direction":1,"order":1},"difference_bias":0,"no_difference_weight":1},"hit_rates":null},"recipe":{},"snapshot_id":"none","parent":null,"scores":{"macro_f1":0.5}}	
\.


--
-- Data for Name: records; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.records (owner, kind, version, year, file, sequence, "position", state, title, published, concern, licence, digest) FROM stdin;
pmid:1	feed	1	26	1	1	0	published	A trial of zentamab	2019-05-02	f		2fd9bbac852a7ff49332633c
pmid:2	feed	1	26	2	2	0	published	Zentamab for Ménière's disease	2011	t		fd7db42648cde74b4b260f53
pmid:3	feed	1	26	2	2	1	retracted			f		
pmid:4	feed	1	26	2	2	2147483647	deleted			f		
pmcid:PMC1	full_text	1	26	2	3	0	published	A trial of zentamab		f	CC BY	7112b671de96ba129bfd664c
\.


--
-- Data for Name: saved_forecasts; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.saved_forecasts (id, digest, saved, proposal, study, result, p_lower, p_no_difference, p_higher, model_version, actual, recorded, quote, reader_version) FROM stdin;
1	045f96a0c52b7c33103a3d7e23ff20d516142aa47814fba27c07ec81602543df	1798260782.5321627	{"intervention": "zentamab", "comparator": "placebo", "outcome": "pain", "population": "", "background": ""}	"NCT00000001"	higher	0.3336708876638083	0.30275825892153885	0.3635708534146529	20260101-c891ea1d	lower	1798260782.5507123	""	
\.


--
-- Data for Name: search_entries; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.search_entries (id, "extract", published_by, sentence_terms, title_terms) FROM stdin;
5	5	20111231	nausea significantl lower sentamab placebo	menier s diseas
6	6	20190502	pain significantl lower sentamab placebo	trial
7	6	20190502	pain rest significantl lower sentamab placebo	trial
\.


--
-- Data for Name: search_frequencies; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.search_frequencies (term, findings) FROM stdin;
diseas	1
menier	1
s	1
cough	0
fever	0
itch	0
nausea	1
	3
lower	3
pain	2
placebo	3
rest	1
sentamab	3
significantl	3
trial	2
\.


--
-- Data for Name: shards; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.shards (key, examples) FROM stdin;
shards/becdd78db4334802b8a882b9397eb4a3.parquet	4
shards/b3e077f643c24cf5ae5c462a8fef0687.parquet	1
shards/21daa3c57a5445b8974f1136fb52541a.parquet	2
\.


--
-- Data for Name: source_files; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.source_files (sequence, name, digest, numbered, year, file, records, applied_at) FROM stdin;
1	file (26, 1)	c93a10ee53a8edc44a2107323d72567bb8f7b9a990e44007921fc3f662e2080c	t	26	1	4	1798260782.1250262
2	file (26, 2)	ea34e9369e3f97b7ddc4dca353439dba1f34077093d447961e01be43ce6d255a	t	26	2	3	1798260782.190057
3	file None	d67bd356040f56d03e97ff3208e9ae7f1eb6c2a9f3b1ad7271c3505efd4ab5ca	f	26	2	1	1798260782.2711258
\.


--
-- Data for Name: training_leases; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.training_leases (name, worker, token, expires) FROM stdin;
\.


--
-- Data for Name: training_runs; Type: TABLE DATA; Schema: public; Owner: -
--

COPY public.training_runs (id, name, state, plan, request, parent, snapshot_id, watermark, attempts, checkpoint, version, macro_f1, reason, started, finished) FROM stdin;
1	default	promoted	{}	\N	\N	20261226T045302-6179adfa	7	0	\N	20260101-c891ea1d	0.5	no worse than the live version	1798260782.460355	1798260782.494069
\.


--
-- Name: findings_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.findings_id_seq', 7, true);


--
-- Name: saved_forecasts_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.saved_forecasts_id_seq', 1, true);


--
-- Name: source_files_sequence_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.source_files_sequence_seq', 3, true);


--
-- Name: training_runs_id_seq; Type: SEQUENCE SET; Schema: public; Owner: -
--

SELECT pg_catalog.setval('public.training_runs_id_seq', 1, true);


--
-- Name: alembic_version alembic_version_pkc; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.alembic_version
    ADD CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num);


--
-- Name: aliases aliases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.aliases
    ADD CONSTRAINT aliases_pkey PRIMARY KEY (owner, name);


--
-- Name: articles articles_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.articles
    ADD CONSTRAINT articles_pkey PRIMARY KEY (owner);


--
-- Name: corpus_counters corpus_counters_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.corpus_counters
    ADD CONSTRAINT corpus_counters_pkey PRIMARY KEY (name);


--
-- Name: extracts extracts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.extracts
    ADD CONSTRAINT extracts_pkey PRIMARY KEY (id);


--
-- Name: findings findings_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.findings
    ADD CONSTRAINT findings_pkey PRIMARY KEY (id);


--
-- Name: model_promotions model_promotions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.model_promotions
    ADD CONSTRAINT model_promotions_pkey PRIMARY KEY (name, "position");


--
-- Name: model_versions model_versions_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.model_versions
    ADD CONSTRAINT model_versions_pkey PRIMARY KEY (version);


--
-- Name: records records_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.records
    ADD CONSTRAINT records_pkey PRIMARY KEY (owner, kind, version);


--
-- Name: saved_forecasts saved_forecasts_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.saved_forecasts
    ADD CONSTRAINT saved_forecasts_digest_key UNIQUE (digest);


--
-- Name: saved_forecasts saved_forecasts_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.saved_forecasts
    ADD CONSTRAINT saved_forecasts_pkey PRIMARY KEY (id);


--
-- Name: search_entries search_entries_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.search_entries
    ADD CONSTRAINT search_entries_pkey PRIMARY KEY (id);


--
-- Name: search_frequencies search_frequencies_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.search_frequencies
    ADD CONSTRAINT search_frequencies_pkey PRIMARY KEY (term);


--
-- Name: shards shards_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.shards
    ADD CONSTRAINT shards_pkey PRIMARY KEY (key);


--
-- Name: source_files source_files_digest_key; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.source_files
    ADD CONSTRAINT source_files_digest_key UNIQUE (digest);


--
-- Name: source_files source_files_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.source_files
    ADD CONSTRAINT source_files_pkey PRIMARY KEY (sequence);


--
-- Name: training_leases training_leases_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.training_leases
    ADD CONSTRAINT training_leases_pkey PRIMARY KEY (name);


--
-- Name: training_runs training_runs_pkey; Type: CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.training_runs
    ADD CONSTRAINT training_runs_pkey PRIMARY KEY (id);


--
-- Name: aliases_by_name; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX aliases_by_name ON public.aliases USING btree (name);


--
-- Name: articles_by_extract; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX articles_by_extract ON public.articles USING btree ("extract");


--
-- Name: extracts_by_owner; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX extracts_by_owner ON public.extracts USING btree (owner);


--
-- Name: extracts_by_shard; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX extracts_by_shard ON public.extracts USING btree (shard);


--
-- Name: extracts_by_watermark; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX extracts_by_watermark ON public.extracts USING btree (watermark);


--
-- Name: findings_by_extract; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX findings_by_extract ON public.findings USING btree ("extract");


--
-- Name: search_entries_by_extract; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX search_entries_by_extract ON public.search_entries USING btree ("extract");


--
-- Name: search_entries_by_term; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX search_entries_by_term ON public.search_entries USING gin (array_to_tsvector(array_remove(string_to_array(((sentence_terms || ' '::text) || title_terms), ' '::text), ''::text))) WITH (gin_pending_list_limit='512');


--
-- Name: source_files_by_number; Type: INDEX; Schema: public; Owner: -
--

CREATE INDEX source_files_by_number ON public.source_files USING btree (year, file);


--
-- Name: model_promotions model_promotions_version_fkey; Type: FK CONSTRAINT; Schema: public; Owner: -
--

ALTER TABLE ONLY public.model_promotions
    ADD CONSTRAINT model_promotions_version_fkey FOREIGN KEY (version) REFERENCES public.model_versions(version);


--
-- PostgreSQL database dump complete
--

\unrestrict frozen

